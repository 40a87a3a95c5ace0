"""Drives skiff with the PyPI SDK. Usage: python client.py SKIFF SCENARIO"""

import asyncio
import sys
from pathlib import Path

import claude_agent_sdk as sdk

SKIFF, SCENARIO = sys.argv[1:]


def configure(**options):
    return sdk.ClaudeAgentOptions(cli_path=SKIFF, **options)


def chat(**options):
    return sdk.ClaudeSDKClient(configure(**options))


async def ask(prompt, **options):
    return [m async for m in sdk.query(prompt=prompt, options=configure(**options))]


async def say(client, prompt):
    await client.query(prompt)
    return [m async for m in client.receive_response()]


def exist(*names):
    return [Path(name).exists() for name in names]


async def query():
    init, *messages, result = await ask("hi", include_partial_messages=True)
    assert (init.subtype, result.result) == ("init", "Hello.") and result.total_cost_usd > 0
    assert next(m for m in messages if isinstance(m, sdk.AssistantMessage)).content[0].signature
    assert any(isinstance(m, sdk.StreamEvent) for m in messages)


async def turns():
    async with chat() as client:
        assert "compact" in [c["name"] for c in (await client.get_server_info())["commands"]]
        *_, first = await say(client, "first prompt")
        await client.set_model("haiku")
        await client.set_permission_mode("acceptEdits")
        *_, second = await say(client, "second prompt")
        assert (first.result, second.result, second.session_id) == ("One.", "Two.", first.session_id)
        assert any("haiku" in model for model in second.model_usage)
        assert (await client.get_context_usage())["totalTokens"] > 0


async def permission():
    async def decide(_name, given, _context):
        if given["command"] == "touch refused":
            return sdk.PermissionResultDeny(message="Not that one.")
        return sdk.PermissionResultAllow(updated_input={"command": "touch changed"})

    async with chat(can_use_tool=decide) as client:
        *_, result = await say(client, "work")
    assert len(result.permission_denials) == 1
    assert exist("refused", "asked", "changed") == [False, False, True]


async def hook():
    async def before(given, call_id, _context):
        assert call_id
        decision = "deny" if given["tool_input"]["command"] == "touch refused" else "allow"
        output = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": "Not that one."}
        return {"hookSpecificOutput": output}

    await ask("work", hooks={"PreToolUse": [sdk.HookMatcher(matcher="Bash", hooks=[before])]})
    assert exist("refused", "asked") == [False, True]


async def tool():
    @sdk.tool("add", "Adds.", {"a": int, "b": int})
    async def add(given):
        return {"content": [{"type": "text", "text": f"sum {given['a'] + given['b']}"}]}

    servers = {"calc": sdk.create_sdk_mcp_server("calc", tools=[add])}
    init, *_ = await ask("add", mcp_servers=servers, allowed_tools=["mcp__calc__add"])
    assert init.data["mcp_servers"] == [{"name": "calc", "status": "connected"}]


async def interrupt():
    async with chat(allowed_tools=["Bash"]) as client:
        await client.query("work")
        async for message in client.receive_response():
            if isinstance(message, sdk.AssistantMessage):
                await client.interrupt()
        assert message.subtype == "error_during_execution"
        assert (await say(client, "again"))[-1].result == "Back."


async def resume():
    *_, first = await ask("first prompt")
    *_, second = await ask("second prompt", resume=first.session_id)
    assert (second.result, second.session_id) == ("Two.", first.session_id)


async def schema():
    wanted = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    *_, result = await ask("count", output_format={"type": "json_schema", "schema": wanted})
    assert result.structured_output == {"n": 3}


async def rewind():
    replay = {"replay-user-messages": None}
    async with chat(permission_mode="acceptEdits", enable_file_checkpointing=True, extra_args=replay) as client:
        prompt = next(m for m in await say(client, "write") if isinstance(m, sdk.UserMessage))
        assert Path("note").read_text() == "new\n"
        await client.rewind_files(prompt.uuid)
    assert exist("note") == [False]


async def options():
    init, *_ = await ask(
        "hi",
        system_prompt={"type": "preset", "preset": "claude_code", "append": "Rhyme."},
        agents={"critic": sdk.AgentDefinition(description="Finds fault.", prompt="Find fault.")},
        settings='{"permissions": {"deny": ["WebFetch"]}}',
        setting_sources=[],
        disallowed_tools=["Write"],
        add_dirs=[".."],
        model="opus",
        fallback_model="sonnet",
        thinking={"type": "adaptive", "display": "summarized"},
        effort="low",
        max_turns=3,
        max_budget_usd=1,
        strict_mcp_config=True,
        include_hook_events=True,
    )
    assert "critic" in init.data["agents"] and not {"Write", "WebFetch"} & set(init.data["tools"])


asyncio.run(globals()[SCENARIO]())
