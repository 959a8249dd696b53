"""The messages that the browser tests start from."""

# Each of these would run, load something or link to a script, if it were ever taken as HTML.
MARKUP = (
    '<img src="x" onerror="window.ran=1"><script>window.ran=1</script><b id="injected">tag</b> '
    "![pixel](https://tracker.invalid/p.png) [run](javascript:window.ran=1) **strong words**"
)


def _said(conversation, day, *turns):
    roles = ("user", "assistant")
    return [
        {"content": text, "conversation": conversation, "role": roles[n % 2], "at": f"{day}T12:0{n}:00Z"}
        for n, text in enumerate(turns)
    ]


STORY = [
    *_said("first", "2023-01-10", "I live in Ghent.", "Noted.", "I'm allergic to walnuts.", "I will avoid them."),
    *_said("family", "2023-04-02", "My sister Ines works at Novara.", "Good for her."),
    *_said("the move", "2023-09-15", "I've moved to Lisbon.", "Enjoy the sun!"),
    *_said("trip", "2024-02-20", "The flight was cancelled and the hotel was awful.", "That is a shame."),
    *_said("<i>markup</i>", "2024-03-01", f"I love <u>kites</u>. {MARKUP}", MARKUP),
]


def assert_markup_stayed_text(page):
    assert page.evaluate("window.ran") is None
    assert page.locator("#injected, img[src='x'], img[src*='tracker'], a[href^='javascript'], u").count() == 0
