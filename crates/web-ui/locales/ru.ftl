### Russian. Model-written.

skip-to-content = Перейти к содержимому
main-menu = Главное меню
copy = Копировать
copied = Скопировано

## Time until a question expires, in a small badge. A script fills in the number, so no plural form can be chosen.

days-left = ещё { $count } дн.
hours-left = ещё { $count } ч
minutes-left = ещё { $count } мин
seconds-left = ещё { $count } с
time-is-up = Срок истёк
