import { execFile } from "node:child_process";

const [program, ...words] = $PROGRAM_ARGV;
const SECONDS = $SECONDS;
const STOP_SECONDS = $STOP_SECONDS;

/** Resolves to {refusal, context, notice}, each optional. Rejects if there is no answer. */
function ask(event) {
  const seconds = event.kind === "stop" ? STOP_SECONDS : SECONDS;
  const options = { cwd: event.folder, timeout: seconds * 1000, maxBuffer: Infinity };
  return new Promise((resolve, reject) => {
    const child = execFile(program, [...words, "hook", $AGENT], options, (error, out, err) => {
      if (!error) return resolve(out);
      reject(new Error(error.killed ? `No answer in ${seconds} seconds.` : err || error.message));
    });
    child.stdin?.on("error", () => {}); // The callback reports a program that has died.
    child.stdin?.end(JSON.stringify(event));
  }).then(JSON.parse);
}

/** What stands for an answer that never came. A second veto for that reason would never end. */
function failure(event, error) {
  const text = `rolebound could not judge this: ${error.message.trim()}`;
  if (event.kind === "before_tool") return { refusal: `${text}\nStop, and tell the user.` };
  if (event.kind !== "stop") return { notice: text };
  if (event.was_vetoed || event.was_interrupted) return { notice: `${text}\nThe work is unproven.` };
  return { refusal: `${text}\nTell the user that the work is unproven.` };
}
