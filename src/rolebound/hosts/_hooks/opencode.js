// Written by `rolebound init`. It passes OpenCode's events to `rolebound hook opencode`, and obeys
// the answers. OpenCode has no veto on stopping, so a session that has stopped is prompted again.
// ask.js

export const Rolebound = async ({ client, directory }) => {
  const sessions = new Map(); // What is known of each session that a person has prompted, by id.
  const permitted = new Map(); // The calls that are under way, by id.
  let backlog = Promise.resolve(); // OpenCode does not wait for what is done on an event.
  let isClosing = false;
  let servers = []; // The MCP servers' names, longest first, as they begin their tools' names.

  async function tell(message) {
    if (isClosing) return console.error(message);
    const body = { title: "rolebound", message, variant: "warning", duration: 30_000 };
    await client.tui.showToast({ body });
  }

  /** A subagent has a session of its own, and is held to that of the agent that started it. */
  async function rootOf(id) {
    if (sessions.has(id)) return id;
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? rootOf(parent) : id;
  }

  async function send(kind, id, fields) {
    const session = await rootOf(id);
    const event = { kind, session, folder: directory, is_subagent: session !== id, ...fields };
    const answer = await ask(event).catch((error) => failure(event, error));
    if (answer.notice) await tell(answer.notice);
    return answer;
  }

  function asMcp(name) {
    const server = servers.find((server) => name.startsWith(`${server}_`));
    return server && { mcp_server: server, mcp_tool: name.slice(server.length + 1) };
  }

  async function endCall(id, callID, outcome) {
    const call = permitted.get(callID);
    if (permitted.delete(callID)) await send("after_tool", id, { call: { ...call, ...outcome } });
  }

  async function stop(id, session) {
    const fields = { was_vetoed: session.wasVetoed, was_interrupted: session.wasInterrupted };
    const { refusal } = await send("stop", id, fields);
    if (!refusal) return;
    if (isClosing) return tell(`OpenCode is exiting, so the work is unproven.\n${refusal}`);
    session.wasVetoed = true;
    const parts = [{ type: "text", text: refusal, synthetic: true }];
    await client.session.promptAsync({ path: { id }, body: { ...session.promptedWith, parts } });
  }

  async function onEvent({ type, properties: { sessionID: id, part } }) {
    if (type === "message.part.updated" && part.state?.status === "error") {
      await endCall(part.sessionID, part.callID, { result: part.state.error, has_failed: true });
    }
    const session = sessions.get(id);
    if (!session) return;
    if (type === "session.error") session.wasInterrupted = true;
    if (type === "session.compacted") {
      session.briefing = (await send("session_start", id, { continues: true })).context;
    }
    if (type === "session.idle" && session.isWorking) {
      session.isWorking = false;
      await stop(id, session);
    }
  }

  return {
    config: async ({ mcp = {} }) => {
      servers = Object.keys(mcp).map((name) => name.replace(/[^\w-]/g, "_"));
      servers.sort((one, other) => other.length - one.length);
    },
    event: ({ event }) => {
      backlog = backlog.then(() => onEvent(event)).catch((error) => console.error(error));
    },
    "chat.message": async ({ sessionID: id, agent, model, variant }, { parts }) => {
      if ((await rootOf(id)) !== id) return;
      if (!sessions.has(id)) {
        sessions.set(id, { briefing: (await send("session_start", id)).context });
      }
      const session = Object.assign(sessions.get(id), { isWorking: true, wasInterrupted: false });
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      await backlog;
      Object.assign(session, { wasVetoed: false, promptedWith: { agent, model, variant } });
      const prompt = typed.map((part) => part.text).join("\n");
      const { context } = await send("prompt", id, { prompt });
      const text = [session.briefing, context].filter(Boolean).join("\n\n");
      session.briefing = undefined;
      if (text) parts.push({ ...typed[0], id: `${typed[0].id}r`, text, synthetic: true });
    },
    // After compaction the agent goes on, with no prompt that could carry the briefing.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = sessions.get(sessionID)?.briefing;
      if (briefing) system.push(briefing);
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      await backlog;
      const call = { name: tool, id: callID, arguments: args, ...asMcp(tool) };
      const { refusal } = await send("before_tool", sessionID, { call });
      if (refusal) throw new Error(refusal);
      permitted.set(callID, call);
    },
    "tool.execute.after": async ({ sessionID, callID }, returned) => {
      const result = returned?.content ?? returned?.output; // Only an MCP tool's has content.
      await endCall(sessionID, callID, { result, has_failed: returned?.isError === true });
    },
    dispose: async () => {
      isClosing = true;
      await backlog;
      for (const id of sessions.keys()) await send("session_end", id);
    },
  };
};
