// Runs inside OpenCode 2. It holds back the prompt until the MCP server's tools are ready, since
// OpenCode would call the model without them, and reports what OpenCode's own output leaves out.

const report = (fact) => console.error(`askfirst: ${JSON.stringify(fact)}`)

async function waitForTools(opencode) {
  while (!(await opencode.tool.list()).some((tool) => tool.id.startsWith("bench_"))) {
    const { data: servers } = await opencode.mcp.list()
    if (servers.some((server) => ["failed", "needs_auth"].includes(server.status.status))) {
      report({ unreachable: true })
      throw new Error("The MCP server is unreachable.")
    }
    await new Promise((resume) => setTimeout(resume, 20))
  }
}

async function reportModel(response) {
  const text = await response.text()
  const found = /"modelVersion":\s*"([^"]+)"/.exec(text) ?? /"model":\s*"([^"]+)"/.exec(text)
  if (found) report({ answered: found[1] })
}

export default {
  id: "askfirst",
  async setup(opencode) {
    const { session } = opencode
    if (process.env.ASKFIRST_MCP_URL) await session.hook("prompt", () => waitForTools(opencode))
    await session.hook("context", ({ model }) => report({ requested: model.id }))
    await session.hook("retry", ({ error }) => report({ retrying: error }))
    await session.hook("http.response", ({ kind, response }) => {
      // OpenCode itself reports a reply that breaks off.
      if (kind === "primary" && response.ok) reportModel(response.clone()).catch(() => {})
    })
  },
}
