// The rest of the calls that the docs say Mem0's npm client can make.
import assert from "node:assert/strict";
import { MemoryClient } from "mem0ai";

const client = new MemoryClient({
  apiKey: process.env.MEMORYCONSOLE_KEY!,
  host: `${process.env.MEMORYCONSOLE_URL}/mem0`,
});
const all = async () => (await client.getAll({ filters: { user_id: "tom" } })).results;

for (const content of ["Keeps bees", "Plays the oboe"]) {
  await client.add([{ role: "user", content }], { userId: "tom", infer: false });
}
const [, { id }] = await all();
await client.update(id, { text: "Keeps wasps" });
assert.equal((await client.get(id)).memory, "Keeps wasps");
assert.equal((await client.history(id)).length, 2);
assert.ok((await client.users()).results.some((each) => each.name === "tom"));
await client.delete(id);
assert.equal((await all()).length, 1);
await client.deleteAll({ userId: "tom" });
assert.equal((await all()).length, 0);
