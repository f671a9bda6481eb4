"""A model's calls, as its host passes them on."""

import re


class Model:
    def __init__(self, agent, **fixed):
        self.agent, self.fixed = agent, {"subject": "mira", **fixed}

    def send(self, tool, arguments, headers=None):
        body = self.fixed | {"arguments": arguments}
        return self.agent.send("POST", f"tools/{tool}", body, headers=headers)

    def call(self, tool, arguments, headers=None):
        response = self.send(tool, arguments, headers)
        assert response.status_code == 200, response.content
        return response.json()

    def search(self, query):
        answer = self.call("search_memory", {"query": query})
        assert not answer["is_error"], answer
        return answer["content"]

    def find(self, query):
        return re.search(r'id="([^"]+)"', self.search(query))[1]

    def save(self, content, **more):
        return self.call("manage_memory", {"content": content, **more})

    def update(self, id, content, **more):
        return self.save(content, action="update", id=id, **more)

    def delete(self, id, **more):
        return self.call("manage_memory", {"action": "delete", "id": id, **more})

    def file(self, command, path=None, headers=None, **arguments):
        return self.call("memory", {"command": command, "path": path, **arguments}, headers)

    def create(self, path, text):
        return told(self.file("create", path, file_text=text))

    def text(self, path):
        lines = told(self.file("view", path)).split("\n")[1:]
        return "\n".join(line.partition("\t")[2] for line in lines)


def told(answer):
    assert not answer["is_error"], answer
    return answer["content"]


def refused(answer):
    assert answer["is_error"], answer
    return answer["content"]
