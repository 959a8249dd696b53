import subprocess
import sys

WITHOUT_FRAMEWORKS = """
import importlib, sys
sys.modules.update(dict.fromkeys(["langchain", "agents", "pydantic_ai", "llama_index", "mcp", "mem0"]))
import erstwhile, erstwhile.integrations.mem0
for name in sys.argv[1:]:
    try:
        importlib.import_module("erstwhile." + name)
    except erstwhile.MissingExtra as error:
        print(str(error).split()[-1])
"""


def test_a_missing_framework_names_its_extra_and_mem0_needs_none():
    modules = [f"integrations.{name}" for name in ("langchain", "openai_agents", "pydantic_ai", "llamaindex")]
    command = [sys.executable, "-c", WITHOUT_FRAMEWORKS, *modules, "_mcp"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.split() == [
        f'".[{extra}]"' for extra in ("langchain", "openai-agents", "pydantic-ai", "llamaindex", "mcp")
    ]
