"""Work for a Python interpreter under a profiler: calls, dictionaries, strings and the parser."""

import ast
import json
import re
import sys


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


with open(ast.__file__, encoding="utf-8") as module:
    text = module.read()

for _ in range(int(sys.argv[1])):
    fibonacci(23)
    counts = {}
    for word in re.findall(r"\w+", text):
        counts[word.lower()] = counts.get(word.lower(), 0) + 1
    json.loads(json.dumps(sorted(counts.items(), key=lambda item: item[1])))
    ast.dump(ast.parse(text))
