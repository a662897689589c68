### What both web apps say.

skip-to-content = Skip to content
# Names the main menu, for screen readers.
main-menu = Main
copy = Copy
copied = Copied

## Time until a question expires, in a small badge. A script fills in the number, so no plural form can be chosen.

days-left = { $count } d left
hours-left = { $count } h left
minutes-left = { $count } min left
seconds-left = { $count } s left
time-is-up = Time is up
