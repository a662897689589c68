### Russian. Model-written.

## Words that other messages take as arguments

role =
    { $role ->
        [approver] согласующий
        [admin] админ
        [owner] владелец
       *[other] { $role }
    }
no-such =
    { $thing ->
        [request] Такого запроса нет.
        [attachment] Такого вложения нет.
        [chat] Такого чата нет.
        [choice] Такого варианта нет.
        [delivery] Такой доставки нет.
        [key] Такого ключа нет.
        [person] Такого человека нет.
        [project] Такого проекта нет.
        [webhook] Такого вебхука нет.
        [workspace] Такого пространства нет.
        [bot] Такого бота нет.
        [channel] Такого канала нет.
       *[other] Не найдено: { $thing }.
    }
field-name =
    { $field ->
        [search] Поиск
        [who] Кто
        [comments] Все ваши комментарии вместе
        [name] Имя или название
        [email] Адрес почты
        [text] Текст
        [address] Адрес
        [since] Начало периода
        [until] Конец периода
       *[other] { $field }
    }
size-bytes =
    { $count ->
        [one] { $count } байт
        [few] { $count } байта
       *[many] { $count } байт
    }
size-kilobytes = { $whole },{ $tenths } КБ
size-megabytes = { $whole },{ $tenths } МБ
hours =
    { $count ->
        [one] { $count } час
        [few] { $count } часа
       *[many] { $count } часов
    }
minutes =
    { $count ->
        [one] { $count } минуту
        [few] { $count } минуты
       *[many] { $count } минут
    }
seconds =
    { $count ->
        [one] { $count } секунду
        [few] { $count } секунды
       *[many] { $count } секунд
    }
outcome =
    { $outcome ->
        [approved] Одобрено
        [rejected] Отклонено
        [answered] Дан ответ
        [expired] Срок истёк
        [cancelled] Отменено
        [notified] Уведомление
        [pending] В ожидании
       *[other] { $outcome }
    }
delivery-status =
    { $status ->
        [queued] в очереди
        [sent] отправлено
        [failed] сбой
        [skipped] пропущено
       *[other] { $status }
    }

## Why something was refused

database-trouble = { $cause }
too-long =
    { $limit ->
        [one] { $field }: нужно не более { $limit } символа, а сейчас { $length }
        [few] { $field }: нужно не более { $limit } символов, а сейчас { $length }
       *[many] { $field }: нужно не более { $limit } символов, а сейчас { $length }
    }
has-nul = { $field }: символы NUL недопустимы
must-not-be-empty = { $field }: нужно заполнить
name-has-lines = Имя или название: нужна одна строка
name-is-invisible = Имя или название: нужен хотя бы один видимый символ
not-an-email = Адрес почты: нужен адрес электронной почты
not-a-day = { $name }: нужна дата или время, например 2026-01-31 или 2026-01-31T09:00:00Z
needs-role = Для этого нужна роль «{ $needed }», а у вас — «{ $own }».
outranked = С ролью «{ $own }» нельзя сделать это с человеком в роли «{ $role }».
owner-stays = Владелец остаётся владельцем, пока им не назначат другого.
now-has-role = { $name } теперь { $role }.
needs-sign-in = { $name }: сначала нужен аккаунт.
same-person = Укажите двух разных людей.
in-other-workspaces = { $name } состоит и в других пространствах, поэтому выдать аккаунт из этого нельзя.
address-taken = Этот адрес занят чатом «{ $name }». Сначала отвяжите его.
cannot-answer-in-groups = До новой привязки { $name } не сможет отвечать и в группах { $channel }.
test-needs-project = Для тестового сообщения нужен проект, а у вас их нет.
not-your-chat = С чужим чатом это может сделать только админ.
can-sign-in-already = { $name } уже может входить.
owner-needs-setup = Владелец получает аккаунт по ссылке для настройки или командой `init`.
member-already = Вы уже в этом пространстве с ролью «{ $role }», поэтому приглашение осталось неиспользованным. Просто войдите.
has-sign-in-already = Эта ссылка даёт аккаунт тому, у кого его нет, а у вас он здесь есть. Если это тоже вы, попросите админа объединить две записи на странице «Люди».
owner-set-up-already = Владелец уже может входить. Новый ключ выдаёт `key create`, забытый пароль меняет `reset-password`.
dead-link = Ссылка уже использована, устарела или скопирована не полностью. Запросите новую.
address-in-use = Этот адрес нельзя использовать с этим паролем. Если у вас здесь есть аккаунт, введите пароль от него.
password-too-short =
    { $min_characters ->
        [one] В пароле должно быть не менее { $min_characters } символа.
        [few] В пароле должно быть не менее { $min_characters } символов.
       *[many] В пароле должно быть не менее { $min_characters } символов.
    }
password-too-long =
    { $max_bytes ->
        [one] Пароль должен быть не длиннее { $max_bytes } байта и без NUL.
        [few] Пароль должен быть не длиннее { $max_bytes } байт и без NUL.
       *[many] Пароль должен быть не длиннее { $max_bytes } байт и без NUL.
    }
too-many-sign-ins = Сейчас входит слишком много людей. Повторите чуть позже.
password-not-checked = Не удалось проверить пароль.
wrong-sign-in = Неверный адрес почты или пароль.
too-many-webhooks =
    { $max_per_project ->
        [one] У проекта может быть не более { $max_per_project } вебхука.
        [few] У проекта может быть не более { $max_per_project } вебхуков.
       *[many] У проекта может быть не более { $max_per_project } вебхуков.
    }
project-is-archived = Проект «{ $name }» в архиве.
key-lifetime = Срок действия ключа — от секунды до 100 лет.
now-named = Теперь название — «{ $name }».
project-name-taken = Проект «{ $name }» уже существует.
changed-meanwhile = Не сохранено: пока страница была открыта, данные изменились. { $change } Проверьте форму и сохраните снова.
name-taken-in-chats = Человек по имени { $name } уже отвечает здесь в чатах. Если это он же, админ может выдать ему аккаунт на странице «Люди» или командой `person invite --person`. Если нет, укажите другое имя.
name-taken = Человек по имени { $name } здесь уже есть. Укажите другое имя.
retention-range =
    { $max_retention_days ->
        [one] Срок хранения должен быть от 1 до { $max_retention_days } дня.
        [few] Срок хранения должен быть от 1 до { $max_retention_days } дней.
       *[many] Срок хранения должен быть от 1 до { $max_retention_days } дней.
    }
workspace-name-taken = Пространство «{ $name }» уже существует.
anonymous-sender = Не могу определить, кто вы. Отключите анонимный режим и повторите.
account-is-anothers = Ваш аккаунт уже привязан к другому человеку в этом пространстве.
quorum-range = Кворум должен быть от 1 до { $max_quorum }.
delay-range =
    { $max_expiry_seconds ->
        [one] Задержка должна быть от 1 до { $max_expiry_seconds } секунды.
        [few] Задержка должна быть от 1 до { $max_expiry_seconds } секунд.
       *[many] Задержка должна быть от 1 до { $max_expiry_seconds } секунд.
    }
escalation-incomplete = Для эскалации нужны и задержка, и хотя бы один чат.
escalation-overlaps = Чат, который получает запросы сразу, не может быть и чатом для эскалации.
dead-code = Код неверен, уже использован или устарел. Запросите новый.
group-is-anothers = Эта группа относится к другому пространству.
group-needs-admin = Новую группу можно привязать только кодом админа. Свой код отправьте мне в личном чате.
linked = Чат привязан. Вы отвечаете как { $name } в пространстве «{ $workspace }».
bad-webhook-address = Адрес должен начинаться с https:// или http:// и не содержать имени пользователя и пароля.
refused-because = Отказано: { $cause }.
no-values = У этого запроса нет значений.
needs-approve-or-reject = На запрос подтверждения можно ответить только «Одобрить» или «Отклонить».
needs-agreed-choice =
    { $quorum ->
        [one] Одних слов недостаточно: { $quorum } человек должен выбрать один и тот же вариант этого запроса.
        [few] Одних слов недостаточно: { $quorum } человека должны выбрать один и тот же вариант этого запроса.
       *[many] Одних слов недостаточно: { $quorum } человек должны выбрать один и тот же вариант этого запроса.
    }
needs-choice = В этом запросе нужно выбрать один из вариантов.
needs-text = На этот запрос нужен письменный ответ.
takes-no-answer = На этот запрос не отвечают.
for-others = Вы не можете ответить на этот вопрос. Его адресаты: { $names }.
for-people-who-left = Адресатов этого вопроса здесь больше нет.
not-an-approver = Вы не входите в число согласующих проекта «{ $project }», поэтому не можете ответить.
no-such-choice = В этом запросе нет такого варианта.
unknown-reference = Я не знаю такого запроса в этом чате.
account-not-linked = Ваш аккаунт не привязан, поэтому вы не можете ответить. Попросите у админа код привязки.
value-refused = { $field }: { $cause }
value-too-long =
    { $max_value ->
        [one] нужно не более { $max_value } символа
        [few] нужно не более { $max_value } символов
       *[many] нужно не более { $max_value } символов
    }
value-has-hidden-characters = скрытые символы недопустимы
value-mismatch = ожидается { $wanted }, а не «{ $given }»
wanted-text = текст
wanted-number = число вида 5 или 0.25, не длиннее 15 цифр
wanted-boolean = yes или no
wanted-option = одно из: { $options }

## Where a request stands

for-nobody = Адресаты больше не могут отвечать
for-people = Адресаты: { $names }
needs-newer-release = Показать всё и принять ответ может только более новая версия mcpd
approved-by = Одобрено: { $who }
rejected-by = Отклонено: { $who }
chosen-by = Дан ответ ({ $who }): { $choice }
answered-by = Дан ответ ({ $who })
no-approvals-yet = Одобрений: 0 из { $quorum }
approvals-so-far = Одобрений: { $count } из { $quorum } ({ $names })
no-picks-yet =
    { $quorum ->
        [one] { $quorum } человек должен выбрать один и тот же вариант
        [few] { $quorum } человека должны выбрать один и тот же вариант
       *[many] { $quorum } человек должны выбрать один и тот же вариант
    }
picks-so-far = За «{ $choice }»: { $count } из { $quorum } ({ $names })
with-key = с ключом «{ $name }»
with-revoked-key = с отозванным ключом «{ $name }»
asked-with-key = Запрос { $key }
asked-with-key-by-agent = Запрос { $key } от клиента, назвавшегося «{ $agent }»
asked-by-agent = Запрос от клиента, назвавшегося «{ $agent }»
values-are-now = Ещё не одобрено. Теперь значения такие:
pick-counted = Ваш выбор учтён.
picked-already = Вы уже выбрали этот вариант.
approval-counted = Ваше одобрение учтено.
approved-already = Вы уже одобрили.
settled-already = Этот запрос уже закрыт.
notification-takes-no-answer = На уведомление не отвечают.
value-needed = (нужно значение)
value-empty = (пусто)
value-changed = { $now } (было: { $default })
value-line = { $field }: { $value }
unknown-field = В этом запросе нет поля «{ $field }». Его поля: { $known }.
no-fields = отсутствуют
read-and-approve-again = Прочитайте их и одобрите снова
give-each-value = Для одобрения укажите каждое из них
values-changed-unseen = Не одобрено: значения изменились. { $advice }. { $now }
value-missing = { $field }: без этого значения одобрить нельзя

## A project's rules

rule-unlinked-chat = { $title } (отвязан)
rule-everyone = Отвечать могут все в пространстве.
rule-nobody = Отвечать не может никто.
rule-only = Право ответа имеют только: { $names }.
rule-one-decides = Решает один человек.
rule-quorum-for-all =
    { $quorum ->
        [one] { $quorum } человек должен одобрить или выбрать один и тот же вариант.
        [few] { $quorum } человека должны одобрить или выбрать один и тот же вариант.
       *[many] { $quorum } человек должны одобрить или выбрать один и тот же вариант.
    }
rule-quorum =
    { $quorum ->
        [one] { $quorum } человек должен одобрить, но вариант выбирает один.
        [few] { $quorum } человека должны одобрить, но вариант выбирает один.
       *[many] { $quorum } человек должны одобрить, но вариант выбирает один.
    }
rule-every-chat = Запросы идут во все привязанные чаты.
rule-groups-and-approvers = Запросы идут во все группы и в личные чаты согласующих.
rule-chats = Запросы идут в чаты: { $chats }.
rule-no-reminders = Без напоминаний.
rule-reminders = Напоминание раз в { $delay }.
rule-no-escalation = Без эскалации.
rule-escalation = Через { $delay } запрос идёт также в чаты: { $chats }.
warning-no-approvers = Отвечать некому: все согласующие проекта покинули пространство.
warning-too-few =
    { $people ->
        [one] Отвечать может только { $people }, а кворум — { $quorum }: ничего нельзя одобрить.
        [few] Отвечать могут только { $people }, а кворум — { $quorum }: ничего нельзя одобрить.
       *[many] Отвечать могут только { $people }, а кворум — { $quorum }: ничего нельзя одобрить.
    }
warning-no-chat = Запросы не доходят ни до одного чата. Они идут только сюда: { $chats }.
warning-no-first-chat = Сначала запросы не доходят ни до одного чата: каждый либо оставлен для эскалации, либо принадлежит тому, кто не может отвечать.
warning-no-escalation = Эскалация ни до кого не доходит. Она идёт только сюда: { $chats }.
warning-outsider = Чат { $chat } получает запросы, но его хозяин не входит в число согласующих и не может на них отвечать.
approver-has-left = Одного из этих согласующих больше нет в пространстве.
warning-in-project = Проект «{ $project }». { $warning }
now-says = Теперь указано: { $change }
kept-for-ever = Закрытые запросы хранятся бессрочно.
kept-for-days =
    { $days ->
        [one] Закрытые запросы хранятся { $days } день.
        [few] Закрытые запросы хранятся { $days } дня.
       *[many] Закрытые запросы хранятся { $days } дней.
    }

## The audit trail. An event is its action, and then one of these details

action =
    { $action ->
        [asked] Задан вопрос
        [notified] Уведомление
        [delivered] Доставлено
        [delivery_failed] Сбой доставки
        [reminded] Напоминание
        [escalated] Эскалация
        [approval_counted] Учтено одобрение
        [approval_lapsed] Одобрение утратило силу
        [values_changed] Изменены значения
        [answered] Дан ответ
        [expired] Срок истёк
        [cancelled] Отменено
        [gate_granted] Выдан допуск
        [workspace_created] Создано пространство
        [retention_set] Задан срок хранения
        [history_pruned] Удалено из истории
        [project_created] Создан проект
        [project_renamed] Переименован проект
        [project_archived] Архивирован проект
        [project_restored] Восстановлен проект
        [policy_set] Заданы правила
        [key_created] Создан ключ
        [key_revoked] Отозван ключ
        [person_invited] Приглашён человек
        [invitations_revoked] Отозваны приглашения
        [person_added] Добавлен человек
        [person_removed] Удалён человек
        [person_renamed] Изменено имя
        [people_merged] Объединены люди
        [role_set] Назначена роль
        [password_set] Задан пароль
        [link_code_issued] Выдан код привязки
        [chat_linked] Привязан чат
        [chat_unlinked] Отвязан чат
        [chat_disabled] Отключён чат
        [chat_enabled] Включён чат
        [chat_moved] Перенесён чат
        [webhook_added] Добавлен вебхук
        [webhook_removed] Удалён вебхук
        [webhook_disabled] Отключён вебхук
        [webhook_resent] Повтор вебхука
        [language_set] Задан язык
        [password_reset_requested] Запрошен сброс пароля
       *[other] { $action }
    }
actor-operator = оператор
actor-system = система
actor-agent = агент проекта «{ $project }»
event-with = { $event }: { $more }
event-via = через { $channel }
event-pick-via = варианта «{ $choice }» через { $channel }
event-outcome-via = { $outcome } через { $channel }
event-other-values = { $name }: одобрение относилось к другим значениям
event-value-changed = { $id }: { $old } → { $new }
event-may-no-longer-answer = { $names }: больше нет права отвечать
event-no-further-chat = других привязанных чатов нет
event-to-chats = в чаты: { $chats }
event-requests =
    { $pruned ->
        [one] { $pruned } запрос
        [few] { $pruned } запроса
       *[many] { $pruned } запросов
    }
event-key = { $prefix }… проекта «{ $project }»
event-until = { $key }, до { $time }
event-renamed = { $old } → { $new }
event-as-role = { $name } — { $role }
event-merged = { $gone } → { $kept }
event-as-role-by-invitation = { $name } — { $role }, по приглашению
event-anyone-as-role = с ролью «{ $role }»
event-all = (все)
event-for = кому: { $name }
event-off = бессрочно
event-days =
    { $days ->
        [one] { $days } день
        [few] { $days } дня
       *[many] { $days } дней
    }
event-account-on = аккаунт в { $channel }
event-webhook-at = вебхук на { $host }
event-file-not-sent = в чат { $chat } не доставлен файл { $failure }

## Why a message was not delivered. Each follows a colon

delivery-queue-full =
    { $max_queued ->
        [one] у проекта в очереди для этого чата уже { $max_queued } такое сообщение
        [few] у проекта в очереди для этого чата уже { $max_queued } таких сообщения
       *[many] у проекта в очереди для этого чата уже { $max_queued } таких сообщений
    }
delivery-webhook-disabled = вебхук отключён, так как { $reason }
delivery-superseded = его заменило более позднее уведомление
delivery-unattended = ни у одного работающего сервера нет токена этого бота или настроек этого канала
delivery-chat-moved = у чата новый адрес
delivery-no-token = токен бота не задан
delivery-sender-failed = при отправке произошёл неожиданный сбой
delivery-no-answer = сервис не ответил
delivery-needs-newer-release = этот сервер не может прочитать запрос; возможно, его записала более новая версия
delivery-unlinked = чат отвязан
delivery-webhook-removed = вебхук удалён
delivery-far-behind = получатель отстал на три дня
delivery-private-address = адрес частный или локальный (loopback); разрешить его может decisionping.webhooks.allow_private
delivery-receiver-answered = получатель ответил { $status }
delivery-damaged-secret = секрет повреждён
delivery-check-token = { $cause }: проверьте { $variable }
delivery-invite-app = { $cause }: пригласите приложение в канал и привяжите канал заново
delivery-missing-scope = { $cause }: дайте приложению права из его манифеста и установите его заново
delivery-check-tokens = { $cause }: проверьте { $first } и { $second }
delivery-service-answered = сервис { $service } ответил { $status }
delivery-bot-removed = бот заблокирован или удалён
delivery-smtp-refused = почтовый сервер не принял письмо: { $reply }
delivery-smtp-deferred = почтовый сервер отложил приём письма: { $reply }
delivery-smtp-unreachable = нет связи с почтовым сервером { $server }: { $cause }
delivery-smtp-needs-tls = почтовый сервер { $server } не предлагает шифрования; если так и задумано, допишите в конец `email.smtp_url` параметр `?tls=none`
delivery-bad-address = на такой адрес нельзя отправить письмо
delivery-ntfy-unreachable = нет связи с ntfy: { $cause }

## Chats. REF is the short code of a request in a chat. It, `ref` and all commands are the same in every language

with-this-message = с этим сообщением
with-first-message = с первым сообщением
file-and-size = { $name } ({ $size })
files-sent = Отправлено { $carrier }: { $files }
files-not-sent = Не удалось отправить сюда, смотрите на странице запроса: { $files }
test-message = Тестовое сообщение, отправитель — { $sender }. Сюда будут приходить вопросы.
file-for-ref = Файл для ref { $code }
file-for-title = { $name }, к запросу: { $title }
only-the-start = Это только начало. Весь текст ({ $size }) — в файле { $message_file }, отправленном { $carrier }.
values-are-cut = Часть значений обрезана. Чтобы прочитать их и одобрить: { $command } { $code }
comments-are-cut = Чтобы прочитать всё, отправьте { $command } { $code }
question-from = Вопрос от проекта { $project }
reminder-from = Напоминание от проекта { $project }
notification-from = Уведомление от проекта { $project }
part-of = часть { $number }/{ $count }
answer-by = Ответьте до { $time }
file = Файл
file-for = К запросу: { $title }
values-heading = Значения:
values-heading-changed = Значения (последняя правка — { $editor }):
quoted = «{ $text }»
quoted-with-name = { $name }: «{ $text }»
approve = Одобрить
reject = Отклонить
reject-with-reason = Отклонить с причиной…
reply-with-reason-to-reject = Укажите причину в ответе на это сообщение, и запрос будет отклонён:
reason-mark = Причина отклонения ref
approve-mark = Чтобы одобрить, отправьте
help-start = { $command } КОД: привязать этот чат кодом из DecisionPing
help-pending = { $command }: показать открытые вопросы
help-approve = { $command } REF [комментарий]: одобрить
help-reject = { $command } REF [причина]: отклонить
help-choose = { $command } REF НОМЕР [комментарий]: выбрать вариант
help-answer = { $command } REF ТЕКСТ: ответить словами
help-set = { $command } REF ID=ЗНАЧЕНИЕ: изменить значение
help-values = { $command } REF: показать все значения
help-comments = { $command } REF: показать всё, что написали другие
help-ref = REF указан в последней строке каждого вопроса.
value-with-options =
    { $value }
      одно из: { $options }
how-to-change-values =
    Ничего не изменено и не одобрено, ваши слова не переданы. Пишите каждое изменение отдельной строкой, например { $id }=ЗНАЧЕНИЕ. Поля: { $ids }. Посмотреть их значения: { $values } { $code }
    Одобрить с комментарием: { $approve } { $code } ВАШ ТЕКСТ
values-in-full = Ещё не одобрено. Вот значения полностью:
values-have-changed = Не одобрено: значения изменились. Теперь они такие:
first-give-a-value = Сначала укажите значение, например { $id }=ЗНАЧЕНИЕ
marked = { $mark } { $rest }
no-comments = Комментариев нет.
choose-number = { $command } { $code } НОМЕР
unknown-button = Это не моя кнопка.
answered-nothing-because = Это не засчитано как ответ: { $why }. См. { $command }.
answered-nothing = Это не засчитано как ответ. Ответьте на само сообщение с вопросом или см. { $command }.
words-not-passed-on = { $cause } Ваши слова не переданы. Чтобы отправить их вместе с ответом: { $command } ВАШ ТЕКСТ
nothing-pending = Открытых вопросов нет.
more-in-the-inbox = Остальные — во «Входящих» на сайте.
pending-list =
    В ожидании:
    { $requests }

    Отвечайте в сообщении с каждым вопросом или см. { $command }.
because-edited = правка сообщения не меняет ответ, отправьте новое
because-forwarded = пересланные слова — чужие, напишите свои
because-not-text = я читаю только текст, нажмите кнопку или ответьте письменно
or-send-approve-or-reject = Или отправьте { $approve } { $code } (одобрить) либо { $reject } { $code } (отклонить); следом можно добавить комментарий
or-send-number = Или отправьте { $command } { $code } НОМЕР
reply-to-answer = Чтобы ответить словами, ответьте на это сообщение или отправьте { $command } { $code } ТЕКСТ
reply-to-change = Чтобы изменить значение, ответьте на это сообщение так: { $id }=ЗНАЧЕНИЕ
reply-with-reason = Укажите причину в ответе.
or-send-reason = Можно также отправить /reject { $code } ПРИЧИНА
reason = Причина
change-values = Изменить значения…
write-an-answer = Написать ответ…
form-answer = Ответить
your-answer = Ваш ответ
comment = Комментарий
your-reason = Причина
because-only-buttons = здесь я принимаю только кнопки вопроса и команды
form-did-not-open = Форма не открылась ({ $cause }). Нажмите ещё раз или см. { $command }.
cannot-write-to-you = Я не могу вам написать ({ $cause }), поэтому ничего не привязано.
not-saved-try-again = Не удалось сохранить. Попробуйте ещё раз.
greeting = После привязки сюда будут приходить вопросы.

## E-mails

open-to-answer = Открыть и ответить
open-its-page = Открыть страницу
replies-answer-nothing = Войдите и ответьте на той странице. Ответ на это письмо не засчитывается.
digest-subject =
    { $count ->
        [one] { $count } уведомление от ваших агентов
        [few] { $count } уведомления от ваших агентов
       *[many] { $count } уведомлений от ваших агентов
    }
has-no-address = { $name }: аккаунта нет, поэтому укажите адрес почты.
email-heading = Почта
email-explanation = Получайте вопросы по почте. В каждом письме — ссылка на страницу, где можно ответить.
email-add = Получать письма
invitation-subject = Вас приглашают в пространство «{ $workspace }» в DecisionPing
invitation-text = { $inviter } приглашает вас в пространство «{ $workspace }» с ролью «{ $role }».
the-operator = Оператор сервера
invitation-link = Принять приглашение
invitation-note = Ссылка одноразовая и действует семь дней. Если вы не ждали этого письма, проигнорируйте его.
reset-subject = Новый пароль для DecisionPing
reset-text = Кто-то запросил смену пароля для { $email }.
reset-link = Задать новый пароль
reset-note = Ссылка одноразовая и действует один час. Если это были не вы, проигнорируйте письмо: пароль останется прежним.
email-not-set-up = Этот сервер не отправляет письма: не настроен раздел `decisionping.email`.
email-needs-site = Сервер не знает своего адреса, поэтому не может отправить ссылку. Задайте `http.public_url`.
email-not-sent = Письмо не отправлено: { $cause }

## ntfy

delivery-not-ntfy = ответ пришёл не от ntfy; проверьте `ntfy.url`
open-to-read-the-rest = Откройте, чтобы дочитать.
open-to-approve = Чтобы одобрить, откройте запрос.
ntfy-explanation = Получайте вопросы как пуш-уведомления в бесплатном приложении ntfy. Аккаунт в нём не нужен.
ntfy-add = Получать уведомления
ntfy-topic-can-read = Любой, кто знает эту тему, может читать ваши вопросы. Никому её не сообщайте.
ntfy-topic-can-answer = Любой, кто знает эту тему, может читать ваши вопросы и отвечать от вашего имени. Никому её не сообщайте.
too-many-addresses =
    { $limit ->
        [one] У одного человека может быть не более { $limit } адреса. Сначала отвяжите один.
        [few] У одного человека может быть не более { $limit } адресов. Сначала отвяжите один.
       *[many] У одного человека может быть не более { $limit } адресов. Сначала отвяжите один.
    }

## The web app: refusals and confirmations

inbox = Входящие
history = История
chats = Чаты
projects = Проекты
people = Люди
settings = Настройки
not-in-workspace = Вы не состоите в этом пространстве.
not-a-whole-number = { $label }: нужно целое число.
done = Готово
script-no-longer-visible = Вы больше не можете видеть этот запрос и отвечать на него.
script-text-not-sent = Ваш текст не отправлен.
script-pressed-too-soon = Не отправлено: запрос только что появился или сдвинулся. Нажмите ещё раз.
script-value-changed = Не отправлено: значение изменилось. Проверьте и нажмите ещё раз.
script-sending = Отправка…
script-signed-out-not-sent = Не отправлено: сеанс завершён. Ваш текст сохранён.
script-no-reply = Сервер не ответил, поэтому отправка могла не пройти. Можно спокойно нажать ещё раз.
script-too-late = Слишком поздно: ваш ответ не отправлен.
script-discard = Убрать
your-unsent-text = Этот ваш текст не отправлен:
script-signed-out = Сеанс завершён. Набранный текст сохранён.
script-connection-lost = Связь потеряна, страница могла устареть. Подключаемся снова…
sign-in = Войти
script-loading = Загрузка…
script-not-loaded = Не удалось загрузить продолжение. Повторить
script-not-sent = Не отправлено. { $cause }
cross-site-form = Эту форму отправил другой сайт, поэтому ничего не сделано.
stale-form = Форма устарела, поэтому ничего не сделано. Попробуйте ещё раз.
done-already = Это уже было сделано и повторно не выполнялось.
http-status =
    { $status ->
        [400] Неверный запрос
        [401] Нужно войти
        [403] Доступ запрещён
        [404] Не найдено
        [405] Метод не поддерживается
        [409] Конфликт
        [429] Слишком много запросов
        [503] Сервис недоступен
       *[other] { $reason }
    }
no-such-page = Такой страницы нет.
wrong-method = Этот адрес не принимает такие запросы. Адрес MCP — /mcp.
wrong-current-password = Текущий пароль неверен.
account = Аккаунт
something-new = В этом запросе появилось что-то новое. Прочитайте и нажмите ещё раз.
too-many-files = Сейчас читается слишком много файлов. Повторите чуть позже.
too-many-attempts = Слишком много попыток. Подождите минуту и повторите.
change-failed = Изменение не удалось из-за неожиданного сбоя.
too-many-inboxes = Открыто слишком много страниц «Входящие».
audit-trail = Журнал аудита
inbox-with-count = ({ $count }) Входящие
size-and-lines =
    { $count ->
        [one] { $size }, { $count } строка
        [few] { $size }, { $count } строки
       *[many] { $size }, { $count } строк
    }
the-quorum = Кворум
the-reminder-interval = Интервал напоминаний
the-escalation-delay = Задержка эскалации
tick-someone = Отметьте хотя бы одного человека, который может отвечать, или выберите всех.
saved = Сохранено. { $result }
project-is-restored = Проект «{ $name }» восстановлен.
project-is-created = Проект «{ $name }» создан. Его агентам нужен ключ.
project-is-renamed = Теперь проект называется «{ $name }».
the-number-of-days = Число дней
key-is-revoked = Ключ { $prefix }… отозван.
new-key = Ваш новый ключ API
new-key-explanation = Он показан только сейчас. Храните его в переменной DECISIONPING_API_KEY. С ним агент может спрашивать, но не отвечать.
snippet-for-curl = Задаёт первый вопрос
snippet-for-vs-code = Выполните первую строку. Затем VS Code запросит ключ.
snippet-for-http = Выполните первую строку и запустите агента, задав DECISIONPING_API_KEY.
snippet-for-stdio = Выполните первую строку и запишите DECISIONPING_API_KEY в файл .env рядом с вашим mcpd.yaml.
choose-an-event = Выберите хотя бы одно событие.
webhook-is-removed = Вебхук удалён.
delivery-is-queued = Доставка поставлена в очередь на повтор.
webhook = Вебхук
signing-secret = Секрет подписи вебхука
signing-secret-explanation = Он показан только сейчас. Проверяйте им каждую доставку с помощью любой библиотеки Standard Webhooks.
in-new-workspace = Теперь вы в новом пространстве «{ $name }».
merge-whom = Кого
merge-into = С кем
invitation-heading = Ссылка-приглашение
send-invitation-to = Отправьте её, чтобы получатель ({ $person }) мог войти в пространство «{ $workspace }» с ролью «{ $role }».
send-invitation-to-one = Отправьте её одному человеку, чтобы он мог войти в пространство «{ $workspace }» с ролью «{ $role }».
invitation-sent = Она отправлена на { $email }.
invitation-shown-once = Ссылка одноразовая, действует семь дней и показана только сейчас.
merged = Теперь это один человек, { $name }, с чатами обоих и одним голосом.
merged-sign-in = Вход сюда — только с адресом { $email }.
invitations-are-revoked = Все неиспользованные приглашения отозваны.
role-is-set = { $name } теперь имеет роль «{ $role }».
person-is-removed = { $name } больше не состоит в пространстве и не учитывается ни в одном кворуме.
chat-is-unlinked = Чат { $chat } отвязан.
chat-is-added = Чат { $chat } добавлен. Нажмите «Проверить», чтобы убедиться, что он работает.
nothing-is-listening = сообщения никто не принимает
link-a-chat = Привязать чат
set-up-heading = Настройка DecisionPing
set-up-introduction = Выберите, как вы, владелец, будете входить. Затем вы получите ключ для своих агентов.
set-up-button = Создать аккаунт и ключ
join-heading = Вас пригласили
join-introduction = Выберите, как вы будете входить. Если у вас здесь уже есть аккаунт, введите его адрес и пароль.
join-button = Вступить
sign-in-heading = Вход
not-set-up = Ещё не настроено? Откройте ссылку, которую сервер вывел при запуске.
sign-in-had-ended = Сеанс завершился, поэтому ничего не отправлено. Войдите — ваш текст останется на месте.
answer-not-sent-yet = Ваш ответ ещё не отправлен.
go-to-the-inbox = Во «Входящие»

## The web app: signing in, and the account

sign-in-is-for = Этот аккаунт — для человека по имени { $person }, который уже отвечает там в чатах.
lost-password-by-command = Забыли пароль? Оператор сервера может задать новый командой `mcpd decisionping reset-password`.
email-address = Адрес почты
password = Пароль
password-length = (не менее 8 символов)
name-of-person = Имя
name-hint = (необязательно; видно рядом с вашими ответами)
lost-your-password = Забыли пароль?
send-me-a-link = Прислать ссылку
reset-is-on-its-way = Если с этим адресом кто-то входит, на него придёт ссылка. Она действует один час.
topic-was-unlinked = Пароль задан. Ваша тема ntfy отвязана: её мог узнать любой, кто входил в ваш аккаунт. Добавьте ntfy снова, чтобы получить новую.
new-password = Новый пароль
save-and-sign-in = Сохранить и войти
own-language-hint = Для этих страниц, ваших личных чатов и писем.
language = Язык
language-automatic = Как в браузере или чате
save = Сохранить
change-password = Сменить пароль
your-password-changed-your = Пароль изменён, остальные ваши сеансы завершены.
current-password = Текущий пароль
switch-to = Перейти в «{ $name }»
language-and-password = Язык и пароль
sign-out = Выйти
unsent-text = Этот текст не отправлен:
connect-a-client = Подключение клиента

## The web app: the inbox and requests

count-pending = { $count } в ожидании
project = Проект
all-projects = Все проекты
filter = Найти
expires-soonest = Ближайший срок:
nothing-left-on-this = На этой странице ничего не осталось
nothing-in-project = В этом проекте ничто не ждёт ответа
show-all-projects = Показать все проекты
nothing-for-you = Вопросов к вам нет
when-agent-asks-its = Когда агент задаст вопрос, тот появится здесь.
connect-an-agent = Подключить агента
get-questions-on-your = Получать вопросы на телефон
first-page = В начало
next-page = Далее
latest-notifications = Последние уведомления
all-notifications = Все уведомления
back-to-the-inbox = Во «Входящие»
still-waiting = Ещё ждут ответа
until-time = До { $time }
as-sentence = { $text }.
audience-without-you = { $audience }. Поэтому вы не можете ответить.
values-changed-by = Последняя правка значений — { $editor }.
key-that-asked-this = Ключ, с которым задан этот вопрос, отозван.
waiting-for-an-answer = Ждёт ответа
only-projects-approvers-can = Отвечать могут только согласующие проекта, а вы не из их числа.
scroll-read-rest = Прокрутите, чтобы дочитать ↓
comment-or-answer-in = Комментарий или ответ словами
optional = (необязательно)
send-answer = Ответить
download = Скачать
show-it = Показать
open-on-its-own = Открыть отдельно
link-goes-to = ведёт на { $host }
the-whole-message = Всё сообщение
show-next-part = После { $size } есть продолжение: показать следующую часть
not-utf-8 = Часть текста не в UTF-8 и показана как �. В скачанном файле всё останется как есть.
end-of-the-file = Конец файла
changed-files =
    { $count ->
        [one] { $count } изменённый файл
        [few] { $count } изменённых файла
       *[many] { $count } изменённых файлов
    }
first-changed-files = Изменённые файлы: первые { $count }
file-belongs-to = К запросу:
back-to-the-request = К запросу
back-to-the-start = В начало
this-kind-file-not = Файлы такого типа здесь не показываются. Скачивайте, только если доверяете агенту, который его прислал.
addressed-to = Адресаты: { $names }
request = Запрос
timeline = Хронология
deliveries = Доставки
it-went-no-chat = Не отправлено ни в один чат.
link-one-be-notified = Привяжите чат, чтобы получать уведомления.
details = Подробности
id = ID
external-id = Внешний ID
topic = Тема

## The web app: history and the audit trail

export-csv = Экспорт CSV
export-json = Экспорт JSON
search-text = Текст
all = Все
status = Статус
from-day = С
to-day = По
nothing-among-these-requests = Среди этих запросов ничего не найдено
older-ones-have-yet = В более ранних поиска ещё не было.
no-requests-yet = Запросов пока нет
every-question-notification-from = Здесь будут храниться все вопросы и уведомления ваших агентов.
nothing-matches = Ничего не найдено
clear-the-filters = Сбросить фильтры
column-by = Кто
column-asked = Создан
column-outcome = Итог
older-requests = Более ранние
events-about = Раздел
everything = Все
what = Что
who = Кто
nothing-among-these-events = Среди этих событий ничего не найдено
when = Когда
older-events = Более ранние

## The web app: chats

is-connected = { $channel } на связи
no-channel = У этого сервера нет бота. Запустите его с `DECISIONPING_TELEGRAM_TOKEN`, `DECISIONPING_WWCHAT_TOKEN` или двумя токенами Slack либо настройте `email` или `ntfy` в его конфигурации.
confirm-unlink = Отвязать чат «{ $chat }»?
confirm-unlink-private = До новой привязки этот человек не сможет отвечать и в группах { $channel }.
no-chat-is-linked = Привязанных чатов нет
link-one-questions-reach = Привяжите чат, и туда будут приходить вопросы с кнопками для ответа.
chat = Чат
health = Состояние
who-can-answer = Кто может отвечать
private = личный
group = группа
failing = Сбой
healthy = ОК
send-a-test = Проверить
unlink = Отвязать
scan-this-with-your = Отсканируйте код телефоном или подпишитесь на тему в приложении ntfy.
qr-code = QR-код
server = Сервер
open-in-android-app = В приложении Android
open-in-the-browser = Открыть в браузере
keep-inbox-at-hand = Чтобы «Входящие» были под рукой, выберите в браузере телефона «Добавить на главный экран» или «На экран „Домой“».
link-code-warning = Код одноразовый и действует 15 минут. Тот, кто его отправит, будет отвечать как { $name }, поэтому никому его не сообщайте.
send-to-named-bot = Отправьте это боту @{ $bot }:
send-this-bot = Отправьте это боту:
in-group-send-this = В группе вместо этого отправьте:
or-scan-this-with = Или отсканируйте код телефоном:
open-the-chat = Открыть чат
add-to-a-group = Добавить в группу
send-once-a-bot-runs = Отправьте это боту, когда будет запущен процесс с его токеном:

## The web app: people

people-with-one-name =
    { $count ->
        [one] Имя { $name } здесь носит { $count } человек, и у каждого свой голос. Если это один человек, объедините их ниже.
        [few] Имя { $name } здесь носят { $count } человека, и у каждого свой голос. Если это один человек, объедините их ниже.
       *[many] Имя { $name } здесь носят { $count } человек, и у каждого свой голос. Если это один человек, объедините их ниже.
    }
confirm-hand-over = Передать пространство? Владельцем станет { $name }, а вы станете админом.
confirm-remove-person = Удалить человека по имени { $name }? Его одобрения ожидающих запросов перестанут учитываться.
unused-invitations =
    { $count ->
        [one] { $count } неиспользованное приглашение
        [few] { $count } неиспользованных приглашения
       *[many] { $count } неиспользованных приглашений
    }
person = Человек
answers-in-chats-only = отвечает только в чатах
give-a-sign-in = Выдать аккаунт
make-approver = Сделать согласующим
make-owner = Сделать владельцем
make-admin = Сделать админом
remove = Удалить
invite-someone = Пригласить человека
approvers-answer-requests-admins = Согласующие отвечают на запросы. Админы ещё и управляют проектами, ключами, чатами и согласующими. Если человек уже отвечает в чатах, нажмите «Выдать аккаунт» в его строке, чтобы он не оказался в списке дважды.
approver = Согласующий
admin = Админ
invitation-address = Отправить на адрес
create-invitation-link = Создать приглашение
revoke-all = Отозвать все
merge-two-people = Объединить двух людей
for-one-person-who = Если один человек указан дважды. У него останутся чаты обоих, старшая из ролей и один голос.
choose = Выберите…
chats-only = только чаты
make-one-person-these = Объединить этих двоих в одного человека? Отменить это нельзя.
merge-button = Объединить
column-role = Роль

## The web app: projects and webhooks

key-count =
    { $count ->
        [one] { $count } ключ
        [few] { $count } ключа
       *[many] { $count } ключей
    }
approval-count =
    { $count ->
        [one] { $count } одобрение
        [few] { $count } одобрения
       *[many] { $count } одобрений
    }
approvals-from =
    { $count ->
        [one] { $approvals } от { $count } согласующего
        [few] { $approvals } от { $count } согласующих
       *[many] { $approvals } от { $count } согласующих
    }
reminds = напоминания
escalates = эскалация
no-projects-yet = Проектов пока нет
project-holds-agents-keys = В проекте хранятся ключи и запросы агента. Создайте его ниже.
name-of-thing = Название
keys = Ключи
policy = Правила
archived = В архиве
new-project = Новый проект
create-project = Создать проект
scopes-by-command = Права, позволяющие тратить деньги на модели, выдаёт только `mcpd decisionping key create --scope`.
confirm-archive = Перенести проект «{ $name }» в архив?
api-keys = Ключи API
agent-needs-key-ask = Чтобы спрашивать, агенту нужен ключ. Создайте его — и получите фрагмент настроек для своего клиента.
key = Ключ
also-reaches = Доп. права
last-used = Использование
expires = Срок действия
used = Использован:
never-used = Не использовался
key-expired = Истёк
valid-until = Срок:
never-expires = Бессрочный
revoked = Отозван
revoke-this-key-agents = Отозвать ключ? Агенты, которые им пользуются, сразу потеряют доступ.
revoke = Отозвать
label = Метка
label-hint = (необязательно; видна рядом с вопросами)
expires-after = Срок действия
in-days = (в днях)
never = Бессрочно
create-key = Создать ключ
while-project-archived-its = Пока проект в архиве, его ключи не принимаются, а новые создать нельзя.
policy-hint = Круг тех, кто может отвечать, меняется сразу, остальное действует для новых запросов. Истечение срока никогда не означает одобрения.
who-may-answer = Кто может отвечать
everyone-in-the-workspace = Все в пространстве
only-these-people = Только эти люди:
people-who-must-approve = Сколько человек должны одобрить
remind-every = Интервал напоминаний
in-seconds = (в секундах)
off = Выкл.
escalate-after = Задержка эскалации
quorum-also-covers-choices = Кворум действует и для выбора: столько же человек должны выбрать один и тот же вариант
send-only-to = Отправлять только в чаты
none-ticked-all-others = (без отметок — во все остальные)
escalate-to = Чаты для эскалации
unlinked = Отвязан
save-policy = Сохранить правила
webhooks = Вебхуки
disabled = Отключён
add-url-get-signed = Добавьте URL, чтобы получать подписанный POST, когда запрос создан, получил ответ, истёк или отменён.
events = События
add-webhook = Добавить вебхук
rename-or-archive = Название и архив
rename = Переименовать
restore = Восстановить
archive = В архив
archiving-stops-its-keys = В архиве ключи проекта не работают, а его ожидающие запросы отменяются. История сохраняется.
webhook-events = События: { $events }
webhook-disabled-because = Отключён, так как { $reason }. Повтор доставки включит его снова.
attempt-count =
    { $count ->
        [one] { $count } попытка
        [few] { $count } попытки
       *[many] { $count } попыток
    }
back-to-the-project = К проекту
remove-this-webhook = Удалить этот вебхук?
nothing-sent-yet = Пока ничего не отправлено
next-these-events-will = Следующее из этих событий будет отправлено на этот URL.
resend = Повторить

## The web app: a workspace's settings

settings-of = Настройки: { $name }
retention = Срок хранения
settled-requests-older-than = Закрытые запросы старше этого срока удаляются навсегда.
days-to-keep = Сколько дней хранить
for-ever = Бессрочно
save-requests-older-than = Сохранить? Запросы старше этого срока будут удалены.
for-group-chats-for = Для групповых чатов и для людей, чей язык неизвестен.
set-language = Задать язык
another-workspace = Ещё одно пространство
it-has-its-own = В нём свои люди, чаты и проекты. Переключаться между пространствами можно в верхнем углу.
create-workspace = Создать
only-owner-can-change = Изменить это может только владелец.
recent-changes = Последние изменения
whole-audit-trail = Весь журнал аудита
