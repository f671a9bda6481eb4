// Sends every kind of part, typed by the SDK, and has the SDK check what comes back.
import assert from "node:assert/strict";
import { generateText, modelMessageSchema, validateUIMessages } from "ai";
import type { ModelMessage, UIMessage } from "ai";
import { model, prepare, save, tools } from "./shared.js";

const url = "https://example.com/menu";
const long = { rows: Array.from({ length: 3000 }, (_, n) => `Dish ${n}`) };
const call = { toolCallId: "call_9fK2mQ7xLp0Zr4TbV8nYc1Ws", input: { city: "Cork" } };
const named = { ...call, toolName: "weather" };

const shown: UIMessage[] = [
  {
    id: "1",
    role: "user",
    metadata: { device: "phone" },
    parts: [
      { type: "text", text: "What is on?" },
      { type: "file", mediaType: "image/png", url },
    ],
  },
  {
    id: "2",
    role: "assistant",
    parts: [
      { type: "step-start" },
      { type: "reasoning", text: "Look it up.", state: "done" },
      { type: "dynamic-tool", ...named, state: "output-error", errorText: "Down" },
      { type: "source-url", sourceId: "s1", url },
      { type: "source-document", sourceId: "s2", mediaType: "text/plain", title: "Menu" },
      { type: "data-progress", data: { done: true } },
      { type: "text", text: "Soup." },
      { type: "tool-weather", ...call, state: "output-available", output: long },
    ],
  },
];
const ui = (await prepare("ada", "ui", shown)).history;
await validateUIMessages({ messages: ui });
assert.match(JSON.stringify(ui[1].parts.pop()), /cut to save space/);
shown[1].parts.pop();
assert.deepEqual(ui, shown);

const sent: ModelMessage[] = [
  { role: "user", content: [{ type: "text", text: "What is on?" }] },
  {
    role: "assistant",
    content: [
      { type: "reasoning", text: "Look it up." },
      { type: "tool-call", ...named },
    ],
  },
  {
    role: "tool",
    content: [{ type: "tool-result", ...named, output: { type: "json", value: long } }],
  },
];
const { history } = await prepare("ada", "model", sent);
history.forEach((each) => modelMessageSchema.parse(each));
assert.deepEqual(history.slice(0, 2), sent.slice(0, 2));
assert.match(JSON.stringify(history[2]), /cut to save space/);

// A call that waits for approval has no result yet, and must still be given back.
const guarded = { model, tools, toolApproval: { weather: "user-approval" as const } };
const first = await prepare<ModelMessage>("ada", "approval", [{ role: "user", content: "Rain?" }]);
const asked = await generateText({ ...guarded, messages: first.history });
await save("ada", "approval", asked.responseMessages);
const [{ approvalId }] = asked.content.filter((each) => each.type === "tool-approval-request");
const second = await prepare<ModelMessage>("ada", "approval", [
  { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] },
]);
const done = await generateText({ ...guarded, messages: second.history });
await save("ada", "approval", done.responseMessages);
const third = await prepare<ModelMessage>("ada", "approval", [{ role: "user", content: "Thanks" }]);
await generateText({ ...guarded, messages: third.history });
