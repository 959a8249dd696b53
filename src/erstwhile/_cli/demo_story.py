"""The demo's chats: nine months of an invented person, dated back from today so that the plans lie ahead."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

USER = "mira"
BLOCK = ("style", "Be brief, and use metric units.")

QUESTIONS = (
    "Where do I live?",
    "Suggest a dinner for Saturday",
    "Where does my sister work, and in which city?",
    "Which concerts have I been to?",
    "Which restaurant did you recommend in Stockholm?",
)

# Each chat: its name, how many days ago it was, and its turns, which alternate between the user and the assistant.
_CHATS: tuple[tuple[str, int, tuple[str, ...]], ...] = (
    (
        "Getting started",
        270,
        (
            "hi, I'm Mira! writing from my flat in San Diego, just got off a long shift at Brightkiln",
            "Nice to meet you, Mira. What would you like help with?",
            "Mostly planning my weeks. One thing first: I'm allergic to peanuts.",
            "Noted, and I'll keep it in mind whenever we talk about food.",
        ),
    ),
    (
        "Weekend music",
        241,
        (
            "I went to a Khruangbin concert last night and my ears are still ringing. I love slow funk.",
            "That sounds like a great night. Do you play anything yourself?",
            "I play the cello, badly. I also like Nordic jazz, but I can't stand techno.",
            "Then try Jan Johansson's Jazz på svenska: quiet piano and bass, and very easy to love.",
        ),
    ),
    (
        "A birthday present",
        205,
        (
            "My sister Maja works at Klarna. She turns thirty soon and I have no idea what to get her.",
            "What does she enjoy outside work?",
            "Maja loves sailing. She is out on the water every weekend.",
            "A good sailing knife, or a framed sea chart of her home waters, would both last for years.",
            "The chart is perfect, thank you!",
            "Order it this week, because framing often takes ten days.",
        ),
    ),
    (
        "The job offer",
        168,
        (
            "I'm nervous. Should I take the offer from Fennel Labs? It would mean leaving the country.",
            "That is a big decision. What pulls you towards it?",
            "Klarna is headquartered in Stockholm, so Maja would be twenty minutes away.",
            "Being near her could make the first winter much easier. Shall we list what you would give up?",
            "Sunshine, mostly. What should I ask them before I sign?",
            "Ask who pays for the move, how long the trial period is, and whether they help with the permit.",
            "Good list. How much notice is polite?",
            "Check your contract first. A month is generous, and leaves time for a proper handover.",
        ),
    ),
    (
        "Settling in",
        121,
        (
            "finally moved to Stockholm, and I survived my first week at Fennel Labs",
            "Congratulations, Mira! How is the new place?",
            "Full of boxes, and the stove doesn't work yet. Where should I eat near Södermalm?",
            "I recommend the restaurant Lilla Ankaret in Stockholm. It is small and calm, and good with allergies.",
        ),
    ),
    (
        "Spanish practice",
        103,
        (
            "Hoy practico mi español. Voy al trabajo en bicicleta todos los días.",
            "¡Muy bien! ¿También cuando llueve?",
        ),
    ),
    (
        "Marathon training",
        84,
        (
            "I'm training for a half marathon, but my left knee hurts after ten kilometres.",
            "Cut the long run by a third for two weeks, and see a physiotherapist if it still hurts on stairs.",
            "Will do. By the way, I adopted a cat yesterday. My cat is called Biscotti.",
            "Welcome, Biscotti! A rest week with a new cat sounds ideal.",
        ),
    ),
    (
        "Invoice trouble",
        52,
        (
            "The landlord charged the rent twice and nobody answers. This is really frustrating.",
            "Write to them with both payment dates and ask for a refund within ten days. Shall I draft it?",
            "Yes please. On a happier note, I went to a Tord Gustavsen concert on Saturday.",
            "Lovely. Here is a draft: Dear Sir or Madam, the rent was debited twice. Please refund one payment.",
        ),
    ),
    (
        "More Spanish",
        30,
        (
            "Al final vendí la bici, ahora voy en metro.",
            "Tu rodilla te lo agradecerá.",
        ),
    ),
    (
        "Next year",
        9,
        (
            "My team is opening a new office, so I'm moving to Berlin in two months.",
            "Another move! Would you like a checklist?",
            "Yes, and put the cat's passport first. I'm learning German in the evenings.",
            "First the pet passport, then notice on the flat, movers, and registering your address in Berlin.",
        ),
    ),
)


def messages(now: datetime) -> Iterator[dict[str, Any]]:
    for chat, (name, days_ago, turns) in enumerate(_CHATS, 1):
        start = (now - timedelta(days=days_ago)).replace(hour=18, minute=0, second=0, microsecond=0)
        for number, text in enumerate(turns):
            yield {
                "id": f"demo-{chat}-{number + 1}",
                "conversation": name,
                "role": "assistant" if number % 2 else "user",
                "content": text,
                "at": start + timedelta(minutes=number),
            }
