// Writes javascript.json from real libraries and scripted models. Run it in a folder that has:
// ai@6.0.347 ai5@npm:ai@5.0.299 ai4@npm:ai@4.3.19 @langchain/core@1.5.1 @openai/agents-core@0.20.0 zod@4
import { writeFileSync } from "node:fs";
import { z } from "zod";
import * as ai4 from "ai4";
import * as ai5 from "ai5";
import * as ai6 from "ai";
import * as lc from "@langchain/core/messages";
import * as agents from "@openai/agents-core";

const ASK = "Refund my orders.";
const TURNS = [[["get_order", "A"], ["refund", "A"]], [["refund", "A"]], [["get_order", "D"]], [["refund", "D"]], []]
  .map((turn, t) => turn.map(([name, id], p) => ({ name, args: { id }, id: `c${t}${p}` })));
const run = {
  get_order: async ({ id }) => { if (id == "D") throw new Error("depot offline"); return { paid: true }; },
  refund: async () => "Done.",
};
const user = { role: "user", content: ASK };
const logs = {};
const each = (make) => Object.fromEntries(Object.keys(run).map((name) => [name, make(name)]));
const schema = { type: "object", properties: { id: { type: "string" } } };

for (const [version, ai] of [[5, ai5], [6, ai6]]) {
  const turns = [...TURNS];
  const doStream = async () => {
    const turn = turns.shift(), reason = turn.length ? "tool-calls" : "stop";
    const calls = turn.map((c) => ({ type: "tool-call", toolCallId: c.id, toolName: c.name, input: JSON.stringify(c.args) }));
    const words = ["text-start", "text-delta", "text-end"].map((type) => ({ type, id: "t", delta: "Bye." }));
    const end = version == 5 ? { finishReason: reason, usage: {} } : { finishReason: { unified: reason }, usage: { inputTokens: {}, outputTokens: {} } };
    return { stream: ai.simulateReadableStream({ chunks: [...(turn.length ? calls : words), { type: "finish", ...end }] }) };
  };
  const result = ai.streamText({
    model: { specificationVersion: `v${version - 3}`, provider: "script", modelId: "script", supportedUrls: {}, doStream },
    messages: [user], stopWhen: ai.stepCountIs(9),
    tools: each((name) => ({ type: name == "refund" ? "dynamic" : "function", inputSchema: ai.jsonSchema(schema), execute: run[name] })),
  });
  let reply;
  for await (reply of ai.readUIMessageStream({ stream: result.toUIMessageStream() }));
  logs[`ai ${version} UIMessage`] = [{ id: "u", role: "user", parts: [{ type: "text", text: ASK }] }, reply];
  logs[`ai ${version} ModelMessage`] = [user, ...(await result.response).messages];
}

{ // A tool that throws ends a run of version 4, so this one returns its error.
  const turns = [...TURNS];
  const doGenerate = async () => {
    const toolCalls = turns.shift().map((c) => ({ toolCallType: "function", toolCallId: c.id, toolName: c.name, args: JSON.stringify(c.args) }));
    return { toolCalls, text: toolCalls.length ? "" : "Bye.", finishReason: toolCalls.length ? "tool-calls" : "stop", usage: {}, rawCall: {} };
  };
  const { response } = await ai4.generateText({
    model: { specificationVersion: "v1", provider: "script", modelId: "script", doGenerate },
    messages: [user], maxSteps: 9,
    tools: each((name) => ({ parameters: ai4.jsonSchema(schema), execute: (args) => run[name](args).catch(String) })),
  });
  logs["ai 4 CoreMessage"] = [user, ...response.messages];
  logs["ai 4 Message"] = ai4.appendResponseMessages({ messages: [{ id: "u", ...user }], responseMessages: response.messages });
}

{
  const messages = [new lc.HumanMessage(ASK)];
  for (const turn of TURNS) {
    messages.push(new lc.AIMessage({ content: turn.length ? "" : "Bye.", tool_calls: turn }));
    for (const c of turn) {
      const fields = await run[c.name](c.args).then((r) => ({ content: JSON.stringify(r) }), (e) => ({ content: e.message, status: "error" }));
      messages.push(new lc.ToolMessage({ ...fields, tool_call_id: c.id, name: c.name }));
    }
  }
  logs["@langchain/core toJSON"] = messages;
  logs["@langchain/core stored"] = lc.mapChatMessagesToStoredMessages(messages);
  logs["@langchain/core fields"] = messages.map((message) => ({ ...message }));
}

{
  agents.setTracingDisabled(true);
  const turns = [...TURNS];
  const getResponse = async () => {
    const calls = turns.shift().map((c) => ({ type: "function_call", id: `fc_${c.id}`, callId: c.id, name: c.name, arguments: JSON.stringify(c.args), status: "completed" }));
    const bye = { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: "Bye." }] };
    return { usage: new agents.Usage(), output: calls.length ? calls : [bye] };
  };
  const tools = Object.values(each((name) => agents.tool({ name, description: name, parameters: z.object({ id: z.string() }), execute: run[name] })));
  logs["@openai/agents-core history"] = (await agents.run(new agents.Agent({ name: "shop", model: { getResponse }, tools }), ASK)).history;
}

const lines = Object.entries(logs).map(([name, log]) => `${JSON.stringify(name)}: ${JSON.stringify(log)}`);
writeFileSync("javascript.json", `{\n${lines.join(",\n")}\n}\n`);
