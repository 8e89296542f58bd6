"""Talks to a CLI that is started anew for each turn, and resumes its stored session."""

from askfirst.harnesses.programs.conversation.channel import Channel, as_text


async def converse(channel: Channel, prompt: str) -> None:
    run, message = channel.run, prompt
    while True:
        run.output.begin_turn()
        async with run.started(channel.launch(), channel.folders, as_text(message)) as lines:
            async for _ in lines:
                await channel.pass_on_messages()
        if not (reply := await channel.end_turn()):
            return
        if not run.output.session:
            run.output.infra_error = "The CLI did not name its session, so it cannot be resumed."
            return
        message = reply
