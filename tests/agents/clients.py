"""How to run each real client on one prompt, and what it calls its tools.

Each is set up as by a person who has trusted the project and lets the agent work unasked.
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

from tests.agents.apis import Call
from tests.agents.model import Shell, Write, serving
from tests.agents.sandbox import CAPTURED, HERE, URL


class Client:
    name: str
    env: ClassVar[dict] = {}
    mcp_name = "mcp__{server}__{tool}"

    def __init__(self, sandbox):
        self.sandbox = sandbox
        for path, settings in self.home_files().items():
            sandbox.write_home(
                path, settings if isinstance(settings, str) else json.dumps(settings)
            )

    def home_files(self):
        return {}

    def ask(self, prompt, model, *flags, cwd=""):
        """Run one session, and return all that the person is shown."""
        command = [*self.command(prompt, model), *flags]
        with (
            self.sandbox.start(command, self.env, cwd, **CAPTURED) as (process, listener),
            serving(model, listener, self.as_call),
        ):
            return process.communicate(timeout=300)[0]

    def as_call(self, step):
        match step:
            case Shell(command):
                return self.shell(command)
            case Write(path, text):
                return self.write(str(self.sandbox.project / path), text)
            case Call(tool, arguments, server) if server:
                return self.mcp(server, tool, arguments)
        return Call(step.name, step.arguments)

    def mcp(self, server, tool, arguments):
        return Call(self.mcp_name.format(server=server, tool=tool), arguments)


class Claude(Client):
    name = "claude"
    env: ClassVar = {
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": URL,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }

    def command(self, prompt, model):
        program = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
        allowed = [
            "--permission-mode=default",
            "--allowedTools=Write,Bash,mcp__rolebound,mcp__shop",
        ]
        return [program, "-p", prompt, "--output-format=stream-json", "--verbose", *allowed]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def write(self, path, text):
        return Call("Write", {"file_path": path, "content": text})


class Codex(Client):
    name = "codex"
    env: ClassVar = {"DUMMY_KEY": "dummy"}

    def home_files(self):
        settings = f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            check_for_update_on_startup = false
            web_search = "disabled"
            analytics.enabled = false
            features.plugins = false
            projects."{self.sandbox.project}".trust_level = "trusted"

            [model_providers.scripted]
            name = "Scripted"
            base_url = "{URL}/v1"
            env_key = "DUMMY_KEY"
        """
        return {".codex/config.toml": settings}

    def command(self, prompt, model):
        unasked = ["--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"]
        return ["codex", "exec", *unasked, prompt]

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False})

    def write(self, path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")

    def mcp(self, server, tool, arguments):
        return Call(tool, arguments, f"mcp__{server}")


class Gemini(Client):
    name = "gemini"
    mcp_name = "mcp_{server}_{tool}"
    env: ClassVar = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "METADATA_SERVER_DETECTION": "none",
    }

    def home_files(self):
        settings = {
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        return {".gemini/settings.json": settings}

    def command(self, prompt, model):
        return ["gemini", "--yolo", "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def write(self, path, text):
        return Call("write_file", {"file_path": path, "content": text})


class Copilot(Client):
    name = "copilot"
    mcp_name = "{server}-{tool}"
    env: ClassVar = {
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "scripted",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    }

    def home_files(self):
        return {".copilot/config.json": {"trustedFolders": [str(self.sandbox.project)]}}

    def command(self, prompt, model):
        return ["copilot", "--allow-all-tools", "-p", prompt]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def write(self, path, text):
        if not Path(path).exists():
            return Call("create", {"path": path, "file_text": text})
        return Call("edit", {"path": path, "old_str": Path(path).read_text(), "new_str": text})


class OpenCode(Client):
    name = "opencode"
    mcp_name = "{server}_{tool}"
    env: ClassVar = {
        f"OPENCODE_DISABLE_{what}": "true"
        for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
    } | {"npm_config_offline": "true"}

    def home_files(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}},
        }
        settings = {"model": "local/scripted", "provider": {"local": provider}}
        return {".config/opencode/opencode.json": settings}

    def command(self, prompt, model):
        if model.stops <= 1:
            return ["opencode", "run", prompt]
        return [sys.executable, HERE / "opencode_session.py", prompt, str(model.stops)]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def write(self, path, text):
        return Call("write", {"filePath": path, "content": text})


class Pi(Client):
    name = "pi"
    env: ClassVar = {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def home_files(self):
        provider = {
            "baseUrl": f"{URL}/v1",
            "api": "openai-completions",
            "apiKey": "dummy",
            "models": [{"id": "scripted"}],
        }
        return {".pi/agent/models.json": {"providers": {"local": provider}}}

    def command(self, prompt, model):
        return ["pi", "--approve", "--model", "local/scripted", "-p", prompt]

    def shell(self, command):
        return Call("bash", {"command": command})

    def write(self, path, text):
        return Call("write", {"path": path, "content": text})


CLIENTS = {client.name: client for client in (Claude, Codex, Gemini, Copilot, OpenCode, Pi)}
