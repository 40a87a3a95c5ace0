// Drives skiff with the npm SDK. Usage: node client.mjs SKIFF SCENARIO
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { z } from "zod";

const [skiff, scenario] = process.argv.slice(2);
const start = (prompt, options) =>
  query({ prompt, options: { pathToClaudeCodeExecutable: skiff, stderr: console.error, ...options } });

async function ask(prompt, options) {
  const messages = [];
  for await (const message of start(prompt, options)) messages.push(message);
  return { messages, ...messages.findLast((m) => m.type === "result") };
}

// A chat keeps one process for several prompts.
function chat(options) {
  const { readable, writable } = new TransformStream();
  const input = writable.getWriter();
  const session = start(readable, options);
  return {
    session,
    async say(content, fields, watch) {
      input.write({ type: "user", message: { role: "user", content }, parent_tool_use_id: null, ...fields });
      for (;;) {
        const { value } = await session.next();
        if (value.type === "result") return value;
        await watch?.(value);
      }
    },
    async end() {
      input.close();
      for await (const _ of session);
    },
  };
}

const scenarios = {
  async query() {
    const { messages, result, total_cost_usd } = await ask("hi", { includePartialMessages: true });
    assert.equal(result, "Hello.");
    assert.ok(total_cost_usd > 0);
    assert.equal(messages[0].subtype, "init");
    assert.equal(messages.find((m) => m.type === "assistant").message.content[0].type, "thinking");
    assert.ok(messages.some((m) => m.event?.delta?.text));
  },

  async turns() {
    const c = chat();
    assert.ok((await c.session.supportedCommands()).some((command) => command.name === "compact"));
    const first = await c.say("first prompt");
    await c.session.setModel("haiku");
    await c.session.setPermissionMode("acceptEdits");
    const second = await c.say("second prompt");
    assert.deepEqual([first.result, second.result, second.session_id], ["One.", "Two.", first.session_id]);
    assert.ok(Object.keys(second.modelUsage).some((model) => model.includes("haiku")));
    assert.ok((await c.session.getContextUsage()).totalTokens > 0);
    await c.end();
  },

  async permission() {
    const canUseTool = async (_, input) =>
      input.command === "touch refused"
        ? { behavior: "deny", message: "Not that one." }
        : { behavior: "allow", updatedInput: { command: "touch changed" } };
    const { permission_denials } = await ask("work", { canUseTool });
    assert.equal(permission_denials.length, 1);
    assert.deepEqual(["refused", "asked", "changed"].map(existsSync), [false, false, true]);
  },

  async hook() {
    const before = async ({ tool_input }, id) => {
      assert.ok(id);
      const permissionDecision = tool_input.command === "touch refused" ? "deny" : "allow";
      return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason: "Not that one." } };
    };
    await ask("work", { hooks: { PreToolUse: [{ matcher: "Bash", hooks: [before] }] } });
    assert.deepEqual(["refused", "asked"].map(existsSync), [false, true]);
  },

  async tool() {
    const add = tool("add", "Adds.", { a: z.number(), b: z.number() }, async ({ a, b }) => ({
      content: [{ type: "text", text: `sum ${a + b}` }],
    }));
    const mcpServers = { calc: createSdkMcpServer({ name: "calc", tools: [add] }) };
    const { messages } = await ask("add", { mcpServers, allowedTools: ["mcp__calc__add"] });
    assert.deepEqual(messages[0].mcp_servers, [{ name: "calc", status: "connected" }]);
  },

  async interrupt() {
    const c = chat({ allowedTools: ["Bash"] });
    const stopped = await c.say("work", {}, (m) => m.type === "assistant" && c.session.interrupt());
    assert.equal(stopped.subtype, "error_during_execution");
    assert.equal((await c.say("again")).result, "Back.");
    await c.end();
  },

  async resume() {
    const { session_id } = await ask("first prompt");
    const second = await ask("second prompt", { resume: session_id });
    assert.deepEqual([second.result, second.session_id], ["Two.", session_id]);
  },

  async schema() {
    const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
    const { structured_output } = await ask("count", { outputFormat: { type: "json_schema", schema } });
    assert.deepEqual(structured_output, { n: 3 });
  },

  async rewind() {
    const c = chat({ permissionMode: "acceptEdits", enableFileCheckpointing: true });
    const uuid = crypto.randomUUID();
    await c.say("write", { uuid });
    assert.equal(readFileSync("note", "utf8"), "new\n");
    assert.ok((await c.session.rewindFiles(uuid)).canRewind);
    assert.ok(!existsSync("note"));
    await c.end();
  },

  async options() {
    const { messages } = await ask("hi", {
      systemPrompt: { type: "preset", preset: "claude_code", append: "Rhyme." },
      agents: { critic: { description: "Finds fault.", prompt: "Find fault." } },
      settings: { permissions: { deny: ["WebFetch"] } },
      settingsDelivery: "initialize",
      settingSources: [],
      disallowedTools: ["Write"],
      additionalDirectories: [".."],
      model: "opus",
      fallbackModel: "sonnet",
      thinking: { type: "adaptive", display: "summarized" },
      effort: "low",
      maxTurns: 3,
      maxBudgetUsd: 1,
      persistSession: false,
      strictMcpConfig: true,
      includeHookEvents: true,
      debug: true,
    });
    const { agents, tools } = messages[0];
    assert.ok(agents.includes("critic") && !tools.includes("Write") && !tools.includes("WebFetch"));
  },
};

await scenarios[scenario]();
