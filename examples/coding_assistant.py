"""What a coding assistant is told before a task, in a project that moves from npm to pnpm."""

from erstwhile import Memory

TASK = "Install lodash. Which package manager does the project use?"

with Memory("memory://") as memory:
    ada, ben = memory.user("ada"), memory.user("ben")
    ada.join("shop", instructs=True)
    ada.join("blog")
    ben.join("shop")

    ada.add("This project uses npm.", space="shop", at="2025-01-10")
    ada.add("Always run the tests before you commit.", space="shop", at="2025-01-10")
    ada.add("This project uses yarn.", space="blog", at="2025-02-01")
    print(f"Ben, before the move:\n{ben.context(TASK).text}\n")

    ben.add("We switched from npm to pnpm.", space="shop", at="2025-06-02")
    print(f"Ada, after it, working on the shop:\n{ada.context(TASK, spaces=['shop']).text}")
