"""RSpec, and the Ruby that its examples are written in.

An example's id is `FILE::group::description`. One with no description is called "example".
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rolebound.runners import Request, Runner
from rolebound.runners.languages import Language
from rolebound.runners.languages._module import SETUP
from rolebound.runners.languages._reader import (
    Chain,
    Link,
    Reader,
    descendants,
    field,
    kinds,
    mention,
    parts,
    text,
)
from rolebound.runners.languages._tally import Tally

if TYPE_CHECKING:
    from tree_sitter import Node

# It listens inside RSpec's reporter, since a formatter or a listener that is added this early
# changes which of the project's own are used. It needs no gem, not even json, whose version is
# for the project to choose.
_REPORTER = rb"""
module RoleboundReport
  class << self
    attr_accessor :reporter

    def start(folder)
      @root, @pid, @ids = File.realpath(ENV["ROLEBOUND_ROOT"]), Process.pid, {}.compare_by_identity
      @file = File.open(File.join(folder, "rspec-#{@pid}-#{Random.new.rand(1 << 60)}.jsonl"), "ab")
      @only = File.read(File.join(__dir__, "only"), encoding: "UTF-8").split("\0")
      @problem = "a required file could not be loaded" if RSpec.world.non_example_failure
      say(start: "")
      RSpec::Core::Reporter.prepend(Listening)
      RSpec::Core::FilterManager.prepend(Narrowing)
    end

    def hear(event, news)
      case event
      when :start
        say(collected: RSpec.world.filtered_examples.values.flatten.map { |e| id(e) })
      when :example_passed, :example_failed, :example_pending
        error = news.example.exception
        say(id: id(news.example), outcome: outcome(news.example), file: file(news.example),
            detail: error ? detail(error) : "")
      when :close
        say(end: @problem.to_s)
      end
    end

    def fail_outside(error, context)
      path = context[/loading (.+?)(\.\z| an? `)/, 1]
      if path && RSpec.configuration.files_to_run.any? { |file| local(file) == local(path) }
        say(id: local(path), outcome: "broken", file: local(path), detail: detail(error))
      else
        @problem ||= "#{context} #{detail(error)}"
      end
    end

    def wants?(example)
      @only.empty? || @only.any? { |name| id(example).include?(name) }
    end

    private

    # All are named before any is run or left out, so that order and filters change no id.
    def id(example)
      return @ids[example] if @ids.key?(example)
      seen = Hash.new(0)
      examples = RSpec.world.example_groups.flat_map(&:descendants).flat_map(&:examples)
      (examples | [example]).each do |e|
        name = title(e)
        @ids[e] ||= (seen[name] += 1) > 1 ? "#{name} ##{seen[name]}" : name
      end
      @ids[example]
    end

    def title(example)
      own = example.metadata[:description_args].empty? ? "example" : example.metadata[:description]
      names = [file(example), *example.example_group.parent_groups.reverse.map(&:description), own]
      names.map { |name| utf8(name) }.join("::").gsub(/:0x\h{8,}/, "")
    end

    def outcome(example)
      result = example.execution_result
      return "skipped" if RSpec.configuration.dry_run?
      return result.status.to_s unless result.status == :pending
      result.pending_exception ? "xfailed" : "skipped"
    end

    def file(example)
      local(example.metadata[:rerun_file_path] || example.metadata[:file_path])
    end

    def local(path)
      utf8(File.expand_path(path, FOLDER)).sub(/\A#{Regexp.escape(utf8(@root))}\//, "")
    end

    def detail(error)
      "#{error.class}: #{utf8(error.message).strip}"
    end

    def utf8(text)
      text.to_s.dup.force_encoding("UTF-8").scrub
    end

    def json(value)
      return "[#{value.map { |each| json(each) }.join(',')}]" if value.is_a?(Array)
      %("#{utf8(value).gsub(/["\\\x00-\x1f]/) { |char| format('\\u%04x', char.ord) }}")
    end

    def say(line)
      return unless Process.pid == @pid
      @file.write("{#{line.map { |key, value| "#{json(key)}:#{json(value)}" }.join(',')}}\n")
      @file.flush
    end
  end

  FOLDER = Dir.pwd

  module Listening
    # Another reporter is one that an example made.
    def notify(event, news)
      RoleboundReport.reporter ||= self if event == :start
      is_ours = [nil, self].include?(RoleboundReport.reporter)
      RoleboundReport.hear(event, news) if is_ours
      super
    end

    def notify_non_example_exception(error, context)
      RoleboundReport.fail_outside(error, context) if [nil, self].include?(RoleboundReport.reporter)
      super
    end
  end

  module Narrowing
    def prune(examples)
      super.select { |example| RoleboundReport.wants?(example) }
    end
  end
end

# The variable is taken away, so that an RSpec which an example starts does not report.
folder = ENV.delete("ROLEBOUND_REPORTS")
RoleboundReport.start(folder) if folder && RSpec::Core::Version::STRING.to_i >= 3
"""

_EXAMPLES = re.compile(r"[xf]?(it|its|specify|example|scenario)")
_GROUPS = re.compile(r"[xf]?(describe|context|feature)|shared_(examples(_for)?|context)")
_VERBS = kinds("to not_to to_not should should_not")
_EXACT = kinds("eq eql equal be be_nil be_empty match_array contain_exactly raise_error")
_TOOLS = kinds(
    """Array Dir ENV File FileUtils Float Hash Integer JSON Kernel Math Object RSpec Set String
    StringIO Struct Tempfile Time YAML allow double expect instance_double is_expected lambda let
    loop proc puts rand receive require require_relative sleep spy"""
)
_METHODS = kinds(
    """call class dup each each_with_index empty? first freeze include? inspect join keys last
    length map new nil? select size sort split strip times to_a to_h to_i to_s to_sym values"""
)


class _Ruby(Reader):
    grammars = ("tree_sitter_ruby:language",)
    strings = kinds("string")
    literals = kinds("true false nil integer float simple_symbol")
    blocks = kinds("body_statement block_body then else begin")
    exits = kinds("return next break")
    branches = kinds("if unless if_modifier unless_modifier while")
    wrappers = kinds("parenthesized_statements")
    directive = r"#.*\b(frozen_string_literal|coding):"

    def spelling(self, node: Node) -> Sequence[Node | str]:
        if node.type == "heredoc_beginning":  # Its text may stand beyond the end of its example.
            return [text(self._heredocs.get(node))]
        if node.type in self.blocks:
            return [piece for child in node.children for piece in _ended(child)]
        if node.type in self.strings and not re.search(r"\\|#[{@$]", text(node)):
            return [repr(self.string(node))]
        return super().spelling(node)

    @cached_property
    def _heredocs(self) -> dict[Node, Node]:
        nodes = list(descendants(self.root))
        beginnings = (node for node in nodes if node.type == "heredoc_beginning")
        return dict(zip(beginnings, (n for n in nodes if n.type == "heredoc_body"), strict=False))

    @cached_property
    def _variables(self) -> set[str]:
        """A bare name that is not among these is a call."""
        nodes = list(descendants(self.root))
        targets = [field(node, "left") for node in nodes if node.type.endswith("assignment")]
        targets += (node for node in nodes if node.type.endswith(("parameters", "_variable")))
        return {word for target in targets for word in re.findall(r"\w+", text(target))}

    def imports(self, node: Node) -> Iterable[str]:
        method = text(field(node, "method"))
        if method not in ("require", "require_relative", "load"):
            return []
        prefix = "./" if method == "require_relative" else ""
        given = parts(field(node, "arguments"))
        return [prefix + self.string(each) for each in given if each.type in self.strings]

    def define_all(self) -> None:
        self._statements(self.root, "", False, ())

    def _statements(
        self, block: Node | None, prefix: str, muted: bool, tables: Sequence[Node]
    ) -> None:
        """`tables` is what the loops around them go through."""
        for node in parts(block):
            method, body = text(field(node, "method")), _body(node)
            if _EXAMPLES.fullmatch(method) and not field(node, "receiver"):
                skipped = muted or self._is_muted(node) or body is None
                code = [*tables, *parts(field(node, "arguments"))[1:], *filter(None, [body])]
                example = self.define(code, body, skipped=skipped, is_test=True)
                self.add(prefix + self._title(node), example)
            elif _GROUPS.fullmatch(method):
                inner = f"{prefix}{self._title(node)}::"
                self._statements(body, inner, muted or self._is_muted(node), tables)
            elif method.startswith("each") and (receiver := field(node, "receiver")):
                self._statements(body, prefix, muted, (*tables, receiver))
            elif node.type in ("module", "class"):
                self._statements(field(node, "body"), prefix, muted, tables)
            elif not self.imports(node):
                self._support(node, prefix)

    def _support(self, node: Node, prefix: str) -> None:
        """Define a method, a `let` or a constant. Anything else is taken to set examples up."""
        method, given = text(field(node, "method")), parts(field(node, "arguments"))
        names = [text(field(node, "name") or field(node, "left"))]
        if method.rstrip("!") in ("let", "subject"):
            names = [text(name).strip(":'\"") for name in given] + ["subject"] * (method[0] == "s")
        for name in names:
            is_hook = not name or method.endswith("!")
            code = parts(node)[1:] if name else [node]
            self.add(prefix + (name or SETUP), self.define(code, _body(node), is_hook=is_hook))

    def _title(self, call: Node) -> str:
        method = text(field(call, "method"))
        given = parts(field(call, "arguments"))
        if method.startswith("shared_"):
            return "${" + re.sub(r"\W", " ", text(given[0] if given else None)) + "}"
        named = given[:1] + [each for each in given[1:2] if each.type in self.strings]
        return " ".join(self._words(each) for each in named if each.type != "pair") or "example"

    def _words(self, node: Node) -> str:
        if node.type in self.strings:
            return "".join(map(self._words, parts(node)))
        if node.type in ("string_content", "constant", "scope_resolution"):
            return re.sub(r"\\(['\\])", r"\1", text(node))
        if node.type in ("simple_symbol", "escape_sequence"):
            return text(node)[1:]
        return "${" + re.sub(r"[#{}:]", "", text(node)) + "}"

    def _is_muted(self, call: Node) -> bool:
        metadata = map(text, parts(field(call, "arguments"))[1:])
        is_marked = re.compile(r":?(skip|pending)((:| =>) *(true|['\"].*))?", re.DOTALL).fullmatch
        hooks = (each for each in parts(_body(call)) if text(field(each, "method")) == "before")
        return (
            text(field(call, "method")).startswith("x")
            or any(map(is_marked, metadata))
            or any(self.ending(body) == "skip" for body in map(_body, hooks) if body)
        )

    def link(self, node: Node) -> tuple[Node | None, Link] | None:
        match node.type:
            case "identifier":
                return None, Link(text(node), None if text(node) in self._variables else [])
            case "constant" | "self":
                return None, Link(text(node))
            case "scope_resolution":
                return field(node, "scope"), Link(text(field(node, "name")))
            case "call":
                given = [*parts(field(node, "arguments")), *filter(None, [field(node, "block")])]
                return field(node, "receiver"), Link(text(field(node, "method")), given)
        return None

    def skips(self, chain: Chain) -> bool:
        return len(chain) == 1 and chain[0].name in ("skip", "pending")

    def visit(self, node: Node, found: Tally) -> None:
        if node.type in self.blocks and any(map(self._swallows, parts(node))):
            self.visit_swallowed((part for part in parts(node) if part.type != "ensure"), found)
            self.visit_all((part for part in parts(node) if part.type == "ensure"), found)
        else:
            super().visit(node, found)

    def _swallows(self, clause: Node) -> bool:
        """A bare `rescue` does not catch a failed expectation."""
        caught = text(field(clause, "exceptions"))
        catches = re.search(r"\b(Exception|ExpectationNotMetError)\b", caught)
        return bool(catches) and not self.tally([clause]).assertions

    def visit_chain(self, chain: Chain, found: Tally) -> None:
        *subject, (verb, given) = chain
        if verb not in _VERBS or not given or (subject and subject[0].name == "allow"):
            super().visit_chain(chain, found)
            return
        if not subject or subject[0].name == "is_expected":
            found.reaches.append("subject")
        super().visit_chain(subject, found)
        matcher = self.chain(given[0]) or [Link("", given)]
        found.reaches.append(matcher[0].name)
        self.visit_all([*(a for link in matcher for a in link.arguments or ()), *given[1:]], found)
        exact = "not" not in verb and matcher[0].name in _EXACT
        actual = subject[0].arguments if len(subject) == 1 else None
        if not actual or not self.is_vain([*actual, *(matcher[0].arguments or ())], compares=exact):
            found.check(exact=exact)

    def count(self, chain: Chain, found: Tally) -> None:
        if not chain or chain[0].name in _TOOLS:
            return
        for at, link in enumerate(chain):
            if link.name in ("raise", "fail"):
                found.check()
            elif link.name == "new" and at:
                found.call(chain[at - 1].name)
            elif link.arguments is not None and not (at and link.name in _METHODS):
                found.call(mention(chain, at))
        found.calls -= {"described_class", "subject"}


def _body(call: Node) -> Node | None:
    """What is in its block. An empty block stands for itself."""
    block = field(call, "block")
    return block and (field(block, "body") or block)


def _ended(statement: Node) -> list[Node | str]:
    if statement.type == ";":
        return []
    return [statement, ";"] if statement.is_named and not statement.is_extra else [statement]


def ask(request: Request) -> None:
    request.put("rspec/only", "\0".join(request.only).encode())
    reporter = request.put("rspec/rolebound_report.rb", _REPORTER)
    request.append("SPEC_OPTS", f"--require {shlex.quote(reporter)}")


RUNNER = Runner(
    name="rspec",
    command=r"\brspec\b|\brake +spec\b",
    ask=ask,
    test_files="*_spec.rb **/spec/**/*.rb **/spec/fixtures/",
    settings="**/.rspec **/.rspec-local **/.simplecov **/spec_helper.rb **/rails_helper.rb",
    languages=(Language((".rb",), _Ruby.read),),
    missing_name=r"(?m)^(Name|NoMethod|Load)Error\b|wrong number of arguments|unknown keyword",
)
