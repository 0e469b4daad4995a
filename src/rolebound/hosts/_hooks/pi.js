// Written by `rolebound init`. It passes pi's events to `rolebound hook pi`, and obeys the answers.
// ask.js

// How a pi-missions runner's prompt to a worker begins. Nothing else names the run directory.
const MISSION = /^Use the mission-worker skill\b[^]*?\nRun directory: (.+)/;

export default function (pi) {
  const permitted = new Map(); // The calls that are under way, by id.
  let wasVetoed = false;

  /** Passes on any context and notice, and resolves to the answer. */
  async function send(kind, ctx, fields) {
    const event = { kind, session: ctx.sessionManager.getSessionId(), folder: ctx.cwd, ...fields };
    const { refusal, context, notice } = await ask(event).catch((error) => failure(event, error));
    if (notice && ctx.hasUI) ctx.ui.notify(notice, "warning");
    else if (notice) console.error(notice);
    if (context) {
      const message = { customType: "rolebound", content: context, display: false };
      pi.sendMessage(message, { triggerTurn: false });
    }
    return { refusal, context };
  }

  pi.on("session_start", async ({ reason }, ctx) => {
    await send("session_start", ctx, { continues: reason === "reload" });
  });
  pi.on("session_compact", async (_, ctx) => {
    await send("session_start", ctx, { continues: true });
  });
  pi.on("input", async ({ source, text }, ctx) => {
    const directory = ctx.hasUI ? undefined : MISSION.exec(text)?.[1];
    const fields = { prompt: text, is_automatic: source === "extension", run_directory: directory };
    const { context: briefing } = await send("prompt", ctx, fields);
    if (!directory || briefing) return;
    // The runner would take a clean exit with no handoff for a feature that is complete.
    console.error("rolebound started no run for this feature, so the worker did not begin.");
    process.exitCode = 1;
    return { action: "handled" };
  });
  pi.on("tool_call", async ({ toolName, toolCallId, input }, ctx) => {
    const call = { name: toolName, id: toolCallId, arguments: input };
    const { refusal } = await send("before_tool", ctx, { call });
    if (refusal) return { block: true, reason: refusal };
    permitted.set(toolCallId, call);
  });
  pi.on("tool_execution_end", async ({ toolCallId, result, isError, durationMs }, ctx) => {
    const call = permitted.get(toolCallId);
    if (!permitted.delete(toolCallId)) return;
    const outcome = { has_failed: isError, never_started: isError && durationMs === undefined };
    await send("after_tool", ctx, { call: { ...call, ...outcome, result: result?.content } });
  });
  pi.on("agent_before_settle", async ({ outcome, entries }, ctx) => {
    const fields = { was_vetoed: wasVetoed, was_interrupted: outcome !== "completed" };
    const { refusal: content } = await send("stop", ctx, fields);
    if (!content) return;
    wasVetoed = true;
    const veto = { type: "custom_message", customType: "rolebound", content, display: true };
    return { entries: [...entries, veto], continue: true };
  });
  pi.on("agent_settled", async ({ aborted }, ctx) => {
    wasVetoed = false;
    if (aborted) await send("stop", ctx, { was_interrupted: true });
  });
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    await send("session_end", ctx, { continues: reason !== "quit" });
  });
}
