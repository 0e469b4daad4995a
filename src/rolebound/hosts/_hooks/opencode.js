// Written by `rolebound init`. It passes OpenCode's events to `rolebound hook opencode`, and obeys
// the answers.
import { execFile } from "node:child_process";

const [program, ...words] = PROGRAM_ARGV;
const SECONDS = 60;
const STOP_SECONDS = 600;

/** Resolves to {refusal, context, notice}, each optional. Rejects if there is no answer. */
function ask(event) {
  const seconds = event.kind === "stop" ? STOP_SECONDS : SECONDS;
  return new Promise((resolve, reject) => {
    const options = { cwd: event.folder, timeout: seconds * 1000, maxBuffer: Infinity };
    const child = execFile(program, [...words, "hook", "opencode"], options, (error, out, err) => {
      if (!error) return resolve(out);
      reject(new Error(error.killed ? `No answer in ${seconds} seconds.` : err || error.message));
    });
    child.stdin.on("error", () => {}); // The callback reports a program that has died.
    child.stdin.end(JSON.stringify(event));
  }).then(JSON.parse);
}

export const Rolebound = async ({ client, directory }) => {
  /** Tells the person of any notice. A failure is a refusal where there is something to refuse. */
  async function send(kind, session, fields = {}) {
    const answer = await ask({ kind, session, folder: directory, ...fields }).catch((error) => {
      const text = `rolebound could not judge this: ${error.message}`;
      if (kind === "before_tool") return { refusal: `${text}\nStop, and tell the user.` };
      return { notice: kind === "stop" ? `${text}\nThe work is unproven.` : text };
    });
    if (answer.notice) {
      await client.tui.showToast({ body: { message: answer.notice, variant: "warning" } });
    }
    return answer;
  }

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const prompt = typed.map((part) => part.text).join("\n");
      const { context } = await send("prompt", sessionID, { prompt });
      if (context) parts.push({ ...typed[0], id: `${typed[0].id}r`, text: context, synthetic: true });
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { name: tool, id: callID, arguments: args };
      const { refusal } = await send("before_tool", sessionID, { call });
      if (refusal) throw new Error(refusal);
    },
    event: async ({ event }) => {
      if (event.type !== "session.idle") return;
      const id = event.properties.sessionID;
      const { refusal } = await send("stop", id);
      const parts = [{ type: "text", text: refusal, synthetic: true }];
      if (refusal) await client.session.promptAsync({ path: { id }, body: { parts } });
    },
  };
};
