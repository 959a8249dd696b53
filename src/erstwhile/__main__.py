from erstwhile._cli import main

main(prog_name="erstwhile")
