// Prints the shell command with which srt confines another. Arguments: srt's library, its
// settings as JSON, and the command. No proxy is started, so the network is open or absent.
import { pathToFileURL } from "node:url";

const [library, settings, command] = process.argv.slice(2);
const { SandboxManager } = await import(pathToFileURL(library));
SandboxManager.updateConfig(JSON.parse(settings));
process.stdout.write(await SandboxManager.wrapWithSandbox(command, "/bin/sh"));
