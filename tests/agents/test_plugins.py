"""The plugins of OpenCode and pi, when the hook gives them no answer."""

import json
import subprocess

import pytest

from rolebound.cli._setup.entries import script
from rolebound.hosts._hooks.dialect import STOP_TIME_LIMIT, TIME_LIMIT
from tests.support.programs import needs

pytestmark = needs("node")

# Each loads the plugin as its client would, makes one call and stops twice.
PI = """
const on = {};
(await import("./plugin.mjs")).default({ on: (name, handler) => (on[name] = handler) });
const ui = { notify: (text) => seen.push(["notice", text]) };
const ctx = { cwd: ".", hasUI: true, ui, sessionManager: { getSessionId: () => "s" } };
const { block, reason } = await on.tool_call({ toolName: "bash", input: {} }, ctx);
if (block) seen.push(["denial", reason]);
for (const _ of [1, 2]) {
  const veto = await on.agent_before_settle({ outcome: "completed", entries: [] }, ctx);
  if (veto?.continue) seen.push(["veto", veto.entries[0].content]);
}
"""
OPENCODE = """
const idle = () => hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } });
const call = () => hooks["tool.execute.before"]({ tool: "bash", sessionID: "s" }, { args: {} });
const promptAsync = async ({ body }) => {
  seen.push(["veto", body.parts[0].text]);
  await hooks["chat.message"]({ sessionID: "s" }, body);
  idle();
};
const showToast = async ({ body }) => seen.push(["notice", body.message]);
const client = { session: { get: async () => ({}), promptAsync }, tui: { showToast } };
const hooks = await (await import("./plugin.mjs")).Rolebound({ client, directory: "." });
await hooks["chat.message"]({ sessionID: "s" }, { parts: [{ type: "text", text: "Go." }] });
seen.length = 0;
await call().catch((error) => seen.push(["denial", error.message]));
idle();
"""
PRINT_WHAT_IS_SEEN = 'const seen = []; process.on("exit", () => console.log(JSON.stringify(seen)));'


@pytest.mark.parametrize(("name", "client"), [("pi", PI), ("opencode", OPENCODE)], ids=["pi", "oc"])
@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (["/gone/rolebound"], "ENOENT"),
        (["sh", "-c", "echo Traceback >&2; exit 1"], "Traceback"),
        (["true"], "JSON"),
        (["sh", "-c", "exec sleep 100"], "No answer in"),
    ],
)
def test_a_call_is_denied_and_a_stop_is_no_pass(tmp_path, name, client, program, cause):
    source = script(name, program)
    assert f"SECONDS = {TIME_LIMIT};\nconst STOP_SECONDS = {STOP_TIME_LIMIT};" in source
    if cause == "No answer in":
        source = source.replace("seconds * 1000", "50")
    (tmp_path / "plugin.mjs").write_text(source)
    (tmp_path / "client.mjs").write_text(PRINT_WHAT_IS_SEEN + client)
    seen = json.loads(subprocess.check_output(["node", "client.mjs"], cwd=tmp_path, timeout=60))

    assert [kind for kind, _ in seen] == ["denial", "veto", "notice"]
    assert all(cause in text for _, text in seen)
    assert "The work is unproven." in seen[-1][1]
