"""One person's memory."""

from erstwhile._facade.user_blocks import UserBlocks
from erstwhile._facade.user_care import UserCare
from erstwhile._facade.user_chat import UserChat
from erstwhile._facade.user_transfer import UserTransfer


class User(UserChat, UserBlocks, UserCare, UserTransfer):
    """One person's messages, facts, summaries and blocks. Get one from `Memory.user`. Safe to share between threads."""
