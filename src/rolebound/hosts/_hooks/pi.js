// Written by `rolebound init`. It passes pi's events to `rolebound hook pi`, and obeys the answers.
import { execFile } from "node:child_process";

const [program, ...words] = PROGRAM_ARGV;
const SECONDS = 60;
const STOP_SECONDS = 600;

/** Resolves to {refusal, context, notice}, each optional. Rejects if there is no answer. */
function ask(kind, ctx, fields) {
  const event = { kind, session: ctx.sessionManager.getSessionId(), folder: ctx.cwd, ...fields };
  const seconds = kind === "stop" ? STOP_SECONDS : SECONDS;
  return new Promise((resolve, reject) => {
    const options = { cwd: ctx.cwd, timeout: seconds * 1000, maxBuffer: Infinity };
    const child = execFile(program, [...words, "hook", "pi"], options, (error, out, err) => {
      if (!error) return resolve(out);
      reject(new Error(error.killed ? `No answer in ${seconds} seconds.` : err || error.message));
    });
    child.stdin.on("error", () => {}); // The callback reports a program that has died.
    child.stdin.end(JSON.stringify(event));
  }).then(JSON.parse);
}

export default function (pi) {
  let contexts = [];
  let wasVetoed = false;

  /** Tells the person of any notice. A failure is a refusal where there is something to refuse. */
  async function send(kind, ctx, fields = {}) {
    const answer = await ask(kind, ctx, fields).catch((error) => {
      const text = `rolebound could not judge this: ${error.message}`;
      if (kind === "before_tool") return { refusal: `${text}\nStop, and tell the user.` };
      return { notice: kind === "stop" ? `${text}\nThe work is unproven.` : text };
    });
    if (answer.notice && ctx.hasUI) ctx.ui.notify(answer.notice, "warning");
    else if (answer.notice) console.error(answer.notice);
    if (answer.context) contexts.push(answer.context);
    return answer;
  }

  pi.on("session_start", async (event, ctx) => {
    await send("session_start", ctx, { continues: event.reason === "reload" });
  });
  pi.on("input", async (event, ctx) => {
    wasVetoed = false;
    await send("prompt", ctx, { prompt: event.source === "extension" ? "" : event.text });
  });
  pi.on("before_agent_start", () => {
    const content = contexts.splice(0).join("\n\n");
    if (content) return { message: { customType: "rolebound", content, display: false } };
  });
  pi.on("tool_call", async ({ toolName, toolCallId, input }, ctx) => {
    const call = { name: toolName, id: toolCallId, arguments: input };
    const { refusal } = await send("before_tool", ctx, { call });
    if (refusal) return { block: true, reason: refusal };
  });
  pi.on("agent_before_settle", async (event, ctx) => {
    const fields = { was_vetoed: wasVetoed, was_interrupted: event.outcome !== "completed" };
    const { refusal } = await send("stop", ctx, fields);
    if (!refusal) return;
    wasVetoed = true;
    const veto = { type: "custom_message", customType: "rolebound", content: refusal, display: true };
    return { entries: [...event.entries, veto], continue: true };
  });
  pi.on("session_shutdown", async (event, ctx) => {
    await send("session_end", ctx, { continues: event.reason !== "quit" });
  });
}
