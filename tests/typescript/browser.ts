// Plays useChat: posts each typed line, with the messages so far, to the documented route.
import { createInterface } from "node:readline";
import { DefaultChatTransport, readUIMessageStream, type UIMessage } from "ai";
import { chat } from "./route.js";

const transport = new DefaultChatTransport({
  fetch: (_url, init) => chat(new Request("http://127.0.0.1/chat", init), "ada"),
});
const messages: UIMessage[] = [];
for await (const text of createInterface({ input: process.stdin })) {
  messages.push({ id: `m${messages.length}`, role: "user", parts: [{ type: "text", text }] });
  const stream = await transport.sendMessages({
    chatId: "chat-2",
    messages,
    trigger: "submit-message",
    messageId: undefined,
    abortSignal: undefined,
  });
  let reply: UIMessage | undefined;
  for await (reply of readUIMessageStream({ stream, terminateOnError: true }));
  messages.push(reply!);
}
console.log(JSON.stringify(messages));
