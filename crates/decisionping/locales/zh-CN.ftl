### Simplified Chinese. Model-written.

## Words that other messages take as arguments

role =
    { $role ->
        [approver] 审批人
        [admin] 管理员
        [owner] 所有者
       *[other] { $role }
    }
no-such =
    { $thing ->
        [request] 找不到该请求。
        [attachment] 找不到该附件。
        [bot] 找不到该机器人。
        [channel] 找不到该渠道。
        [chat] 找不到该聊天。
        [choice] 找不到该选项。
        [delivery] 找不到该投递记录。
        [key] 找不到该密钥。
        [person] 找不到该成员。
        [project] 找不到该项目。
        [webhook] 找不到该 Webhook。
        [workspace] 找不到该工作区。
       *[other] 找不到该 { $thing }。
    }
field-name =
    { $field ->
        [search] 搜索内容
        [who] 操作者
        [comments] 你的备注合计
        [name] 名称
        [email] 邮箱地址
        [text] 文本
        [address] 地址
        [since] 开始日期
        [until] 结束日期
       *[other] { $field }
    }
size-bytes = { $count } 字节
size-kilobytes = { $whole }.{ $tenths } KB
size-megabytes = { $whole }.{ $tenths } MB
hours = { $count } 小时
minutes = { $count } 分钟
seconds = { $count } 秒
outcome =
    { $outcome ->
        [approved] 已批准
        [rejected] 已拒绝
        [answered] 已答复
        [expired] 已过期
        [cancelled] 已取消
        [notified] 已通知
        [pending] 待处理
       *[other] { $outcome }
    }
delivery-status =
    { $status ->
        [queued] 排队中
        [sent] 已发送
        [failed] 失败
        [skipped] 已跳过
       *[other] { $status }
    }

## Why something was refused

database-trouble = { $cause }
too-long = { $field }：最多 { $limit } 个字符，当前为 { $length } 个
has-nul = { $field }：不能包含 NUL 字符
must-not-be-empty = { $field }：不能为空
name-has-lines = 名称：不能换行
name-is-invisible = 名称：必须包含可见字符
not-an-email = 邮箱地址：格式不正确
not-a-day = { $name }：必须是日期或时间，如 2026-01-31 或 2026-01-31T09:00:00Z
needs-role = 此操作需要{ $needed }角色，而你的角色是{ $own }。
outranked = { $own }不能对{ $role }执行此操作。
owner-stays = 在将其他人设为所有者之前，现任所有者的角色不能更改。
now-has-role = { $name } 现在是{ $role }。
needs-sign-in = { $name } 需要先有登录账号。
same-person = 请指定两位不同的成员。
in-other-workspaces = { $name } 还属于其他工作区，因此不能从此工作区为其开通登录账号。
address-taken = 此地址属于 { $name }。请先解除该聊天的关联。
cannot-answer-in-groups = 重新关联之前，{ $name } 也无法在 { $channel } 的群聊中答复。
test-needs-project = 测试消息必须属于某个项目，而你还没有项目。
not-your-chat = 这不是你自己的聊天，只有管理员才能执行此操作。
can-sign-in-already = { $name } 已有登录账号。
owner-needs-setup = 所有者需使用初始化链接或 `init` 开通登录账号。
member-already = 你已是此工作区的{ $role }，因此该邀请仍未使用。直接登录即可。
has-sign-in-already = 此链接用于为没有登录账号的成员开通账号，而你在这里已有账号。如果两者都是你，请让管理员在“成员”页面合并。
owner-set-up-already = 所有者已有登录账号。如需新密钥，请使用 `key create` 命令；如忘记密码，请使用 `reset-password` 命令。
dead-link = 此链接已被使用、已过期或不完整。请索取新链接。
address-in-use = 此邮箱地址不能与此密码一起使用。如果你在这里已有账号，请输入该账号的密码。
password-too-short = 密码至少需要 { $min_characters } 个字符。
password-too-long = 密码不能超过 { $max_bytes } 字节，且不能包含 NUL。
too-many-sign-ins = 正在登录的人过多，请稍后重试。
password-not-checked = 未能校验密码。
wrong-sign-in = 邮箱地址或密码错误。
too-many-webhooks = 每个项目最多可有 { $max_per_project } 个 Webhook。
project-is-archived = 项目 { $name } 已归档。
key-lifetime = 密钥的有效期必须在 1 秒到 100 年之间。
now-named = 当前名称为 { $name }。
project-name-taken = 已存在名为 { $name } 的项目。
changed-meanwhile = 未保存：在你打开页面期间，此内容已被修改。{ $change }请检查表单后重新保存。
name-taken-in-chats = 这里已有一位名为 { $name } 的成员在聊天中答复。如果是同一个人，管理员可在“成员”页面或使用 `person invite --person` 为其开通登录账号。否则请换一个名字。
name-taken = 这里已有名为 { $name } 的成员。请换一个名字。
retention-range = 保留期限必须在 1 到 { $max_retention_days } 天之间。
workspace-name-taken = 已存在名为 { $name } 的工作区。
anonymous-sender = 我无法确认你的身份。请关闭匿名模式后重试。
account-is-anothers = 你的账号已关联到此工作区的另一位成员。
quorum-range = 法定人数必须在 1 到 { $max_quorum } 之间。
delay-range = 等待时间必须在 1 到 { $max_expiry_seconds } 秒之间。
escalation-incomplete = 上报需要同时设置等待时间和至少一个接收上报的聊天。
escalation-overlaps = 立即接收请求的聊天不能同时用于接收上报。
dead-code = 此关联码有误、已被使用或已过期。请索取新的关联码。
group-is-anothers = 此群聊属于另一个工作区。
group-needs-admin = 只有管理员的关联码才能关联新群聊。请把你的关联码私聊发给我。
linked = 已关联。你将以 { $name } 的身份在工作区 { $workspace } 中答复。
bad-webhook-address = 地址必须以 https:// 或 http:// 开头，且不能包含用户名或密码。
refused-because = 不允许此操作：{ $cause }。
no-values = 此请求没有字段值。
needs-approve-or-reject = 确认类请求只能用“批准”或“拒绝”来决定。
needs-agreed-choice = 此请求需要从选项中选择一项：必须有 { $quorum } 人选择同一项，因此仅凭文字无法作出决定。
needs-choice = 此请求需要从选项中选择一项。
needs-text = 此请求需要文字答复。
takes-no-answer = 此请求不接受答复。
for-others = 此问题指定由 { $names } 答复，因此你无法答复。
for-people-who-left = 此问题指定的答复人均已离开。
not-an-approver = 你不是项目 { $project } 的审批人，因此无法答复。
no-such-choice = 此请求没有该选项。
unknown-reference = 在此聊天中找不到该请求。
account-not-linked = 你的账号尚未关联，因此无法答复。请向管理员索取关联码。
value-refused = { $field }：{ $cause }
value-too-long = 最多 { $max_value } 个字符
value-has-hidden-characters = 不能包含隐藏字符
value-mismatch = 不能是“{ $given }”，必须是{ $wanted }
wanted-text = 文本
wanted-number = 数字（如 5 或 0.25，最多 15 位）
wanted-boolean = 布尔值 yes 或 no
wanted-option = 以下之一：{ $options }

## Where a request stands

for-nobody = 指定的答复人已无权答复
for-people = 指定由 { $names } 答复
needs-newer-release = 需要更新版本的 mcpd 才能完整显示此请求并接受答复
approved-by = 已由 { $who } 批准
rejected-by = 已被 { $who } 拒绝
chosen-by = 已由 { $who } 答复：{ $choice }
answered-by = 已由 { $who } 答复
no-approvals-yet = 需 { $quorum } 人批准，目前 0 人
approvals-so-far = 需 { $quorum } 人批准，目前 { $count } 人：{ $names }
no-picks-yet = 需 { $quorum } 人选择同一项
picks-so-far = “{ $choice }”需 { $quorum } 人选择，目前 { $count } 人：{ $names }
with-key = 使用密钥“{ $name }”
with-revoked-key = 使用现已撤销的密钥“{ $name }”
asked-with-key = { $key }发起
asked-with-key-by-agent = 由自称“{ $agent }”的客户端{ $key }发起
asked-by-agent = 由自称“{ $agent }”的客户端发起
values-are-now = 尚未批准。当前字段值为：
pick-counted = 你的选择已计入。
picked-already = 你已选择过此项。
approval-counted = 你的批准已计入。
approved-already = 你已批准过。
settled-already = 此请求已经结束。
notification-takes-no-answer = 通知不接受答复。
value-needed = （需要填写）
value-empty = （空）
value-changed = { $now }（原为 { $default }）
value-line = { $field }：{ $value }
unknown-field = 此请求没有字段“{ $field }”。现有字段：{ $known }。
no-fields = 无
read-and-approve-again = 请查看后重新批准
give-each-value = 如要批准，请逐一提供以下字段值
values-changed-unseen = 批准未生效：字段值已被修改。{ $advice }。{ $now }
value-missing = { $field }：填写后才能批准

## A project's rules

rule-unlinked-chat = { $title }（已解除关联）
rule-everyone = 工作区的所有成员均可答复。
rule-nobody = 无人可以答复。
rule-only = 仅 { $names } 可以答复。
rule-one-decides = 一人即可决定。
rule-quorum-for-all = 需 { $quorum } 人批准，或选择同一项。
rule-quorum = 需 { $quorum } 人批准，但选择类请求一人即可决定。
rule-every-chat = 请求会发送到所有已关联的聊天。
rule-groups-and-approvers = 请求会发送到所有群聊，以及审批人自己的聊天。
rule-chats = 请求会发送到 { $chats }。
rule-no-reminders = 不提醒。
rule-reminders = 每隔 { $delay }提醒一次。
rule-no-escalation = 不上报。
rule-escalation = 等待 { $delay }后，请求还会发送到 { $chats }。
warning-no-approvers = 无人可以答复：此项目的审批人均已离开。
warning-too-few = 仅 { $people } 人可以答复，不足法定人数 { $quorum } 人：任何请求都无法获得批准。
warning-no-chat = 请求无法送达任何聊天：它们只会发往 { $chats }。
warning-no-first-chat = 请求起初无法送达任何聊天：各聊天要么仅用于接收上报，要么属于无权答复的成员。
warning-no-escalation = 上报无法送达任何人：它只会发往 { $chats }。
warning-outsider = { $chat } 会收到请求，但其所属成员不是审批人，无法答复。
approver-has-left = 其中一位审批人已不在此工作区。
warning-in-project = 项目 { $project }：{ $warning }
now-says = 当前设置为：{ $change }
kept-for-ever = 已结束的请求永久保留。
kept-for-days = 已结束的请求保留 { $days } 天。

## The audit trail. An event is its action, and then one of these details

action =
    { $action ->
        [asked] 已发起
        [notified] 已通知
        [delivered] 已送达
        [delivery_failed] 投递失败
        [reminded] 已提醒
        [escalated] 已上报
        [approval_counted] 批准已计入
        [approval_lapsed] 批准已失效
        [values_changed] 已修改字段值
        [answered] 已答复
        [expired] 已过期
        [cancelled] 已取消
        [gate_granted] 关卡已放行
        [workspace_created] 已创建工作区
        [retention_set] 已设置保留期限
        [history_pruned] 已清理历史记录
        [project_created] 已创建项目
        [project_renamed] 已重命名项目
        [project_archived] 已归档项目
        [project_restored] 已恢复项目
        [policy_set] 已设置策略
        [key_created] 已创建密钥
        [key_revoked] 已撤销密钥
        [person_invited] 已邀请成员
        [invitations_revoked] 已撤销邀请
        [person_added] 已添加成员
        [person_removed] 已移除成员
        [person_renamed] 已重命名成员
        [people_merged] 已合并成员
        [role_set] 已设置角色
        [password_set] 已设置密码
        [link_code_issued] 已生成关联码
        [chat_linked] 已关联聊天
        [chat_unlinked] 已解除聊天关联
        [chat_disabled] 已停用聊天
        [chat_enabled] 已启用聊天
        [chat_moved] 聊天已迁移
        [webhook_added] 已添加 Webhook
        [webhook_removed] 已移除 Webhook
        [webhook_disabled] 已停用 Webhook
        [webhook_resent] 已重发 Webhook
        [language_set] 已设置语言
        [password_reset_requested] 已申请重置密码
       *[other] { $action }
    }
actor-operator = 运维人员
actor-system = 系统
actor-agent = { $project } 的智能体
event-with = { $event }：{ $more }
event-via = 经由 { $channel }
event-pick-via = 选择“{ $choice }”，经由 { $channel }
event-outcome-via = { $outcome }（经由 { $channel }）
event-other-values = { $name } 此前批准的是其他字段值
event-value-changed = { $id } 从 { $old } 改为 { $new }
event-may-no-longer-answer = { $names } 已无权答复
event-no-further-chat = 没有其他已关联的聊天
event-to-chats = 发往 { $chats }
event-requests = { $pruned } 个请求
event-key = { $prefix }…（项目 { $project }）
event-until = { $key }，有效期至 { $time }
event-renamed = { $old } 改为 { $new }
event-as-role = { $name }，角色为{ $role }
event-merged = { $gone } 并入 { $kept }
event-as-role-by-invitation = { $name }，受邀加入，角色为{ $role }
event-anyone-as-role = 角色为{ $role }
event-all = 全部
event-for = 供 { $name } 使用
event-off = 永久保留
event-days = { $days } 天
event-account-on = { $channel } 上的一个账号
event-webhook-at = 位于 { $host } 的 Webhook
event-file-not-sent = { $chat } 未收到文件 { $failure }

## Why a message was not delivered. Each follows a colon

delivery-queue-full = 此项目已有 { $max_queued } 条同类消息等待发往此聊天
delivery-webhook-disabled = Webhook 已停用，原因：{ $reason }
delivery-superseded = 已被后来的通知取代
delivery-unattended = 运行中的服务器都没有此机器人的令牌或此渠道的设置
delivery-chat-moved = 聊天的地址已变更
delivery-no-token = 未设置机器人的令牌
delivery-sender-failed = 发送程序意外出错
delivery-no-answer = 服务没有响应
delivery-needs-newer-release = 此服务器无法读取该请求，它可能是由更新的版本写入的
delivery-unlinked = 聊天已解除关联
delivery-webhook-removed = Webhook 已移除
delivery-far-behind = 接收方已积压三天
delivery-private-address = 该地址是内网或回环地址；启用 decisionping.webhooks.allow_private 后才可使用
delivery-receiver-answered = 接收方返回了 { $status }
delivery-damaged-secret = 签名密钥已损坏
delivery-check-token = { $cause }：请检查 { $variable }
delivery-invite-app = { $cause }：请将应用邀请到该频道，然后重新关联
delivery-missing-scope = { $cause }：请为应用授予其清单中的权限范围，然后重新安装
delivery-check-tokens = { $cause }：请检查 { $first } 和 { $second }
delivery-service-answered = { $service } 返回了 { $status }
delivery-bot-removed = 机器人已被屏蔽或移除
delivery-smtp-refused = 邮件服务器拒收：{ $reply }
delivery-smtp-deferred = 邮件服务器暂缓接收：{ $reply }
delivery-smtp-unreachable = 无法与邮件服务器 { $server } 通信：{ $cause }
delivery-smtp-needs-tls = 邮件服务器 { $server } 不提供加密；如果是有意如此，请在 `email.smtp_url` 末尾加上 `?tls=none`
delivery-bad-address = 这不是可以收信的邮箱地址
delivery-ntfy-unreachable = 无法连接 ntfy：{ $cause }

## Chats. REF is the short code of a request in a chat. It, `ref` and all commands are the same in every language

with-this-message = 随本消息
with-first-message = 随第一条消息
file-and-size = { $name }（{ $size }）
files-sent = 已{ $carrier }发送：{ $files }
files-not-sent = 以下文件未能发送到这里，请打开请求页面查看：{ $files }
test-message = 这是来自 { $sender } 的测试消息。问题将会发送到这里。
file-for-ref = ref { $code } 的文件
file-for-title = { $name }，所属请求：{ $title }
only-the-start = 这里只是开头。完整消息（{ $size }）见{ $carrier }发送的 { $message_file }。
values-are-cut = 部分字段值未显示完整。如要查看并批准，请发送 { $command } { $code }
comments-are-cut = 如要查看全部内容，请发送 { $command } { $code }
question-from = 来自 { $project } 的问题
reminder-from = 来自 { $project } 的提醒
notification-from = 来自 { $project } 的通知
part-of = 第 { $number }/{ $count } 部分
answer-by = 请在 { $time } 前答复
file = 文件
file-for = 所属请求：{ $title }
values-heading = 字段值：
values-heading-changed = 字段值（最后由 { $editor } 修改）：
quoted = “{ $text }”
quoted-with-name = { $name }：“{ $text }”
approve = 批准
reject = 拒绝
reject-with-reason = 拒绝并说明理由…
reply-with-reason-to-reject = 回复本消息并写明理由，即会拒绝以下请求：
reason-mark = 拒绝理由，对应 ref
approve-mark = 如要批准此请求，请发送
help-start = { $command } 关联码 — 用 DecisionPing 提供的关联码关联此聊天
help-pending = { $command } — 列出待处理的问题
help-approve = { $command } REF [备注] — 批准
help-reject = { $command } REF [理由] — 拒绝
help-choose = { $command } REF 序号 [备注] — 选择一项
help-answer = { $command } REF 文字 — 用文字答复
help-set = { $command } REF ID=值 — 修改字段值
help-values = { $command } REF — 显示全部字段值
help-comments = { $command } REF — 显示其他人写的全部内容
help-ref = REF 见每个问题的最后一行。
value-with-options =
    { $value }
      可选值：{ $options }
how-to-change-values =
    未作任何修改，也未批准，你写的内容没有转达。每项修改请单独写一行，按 { $id }=值 的格式填写。字段有：{ $ids }。如要查看字段值，请发送 { $values } { $code }
    如要批准并附上备注，请发送 { $approve } { $code } 你的备注
values-in-full = 尚未批准。完整的字段值如下：
values-have-changed = 批准未生效：字段值已被修改。当前为：
first-give-a-value = 请先填写字段值，格式如 { $id }=值
marked = { $mark } { $rest }
no-comments = 还没有人写备注。
choose-number = { $command } { $code } 序号
unknown-button = 这不是我的按钮。
answered-nothing-because = 这没有答复任何问题：{ $why }。可发送 { $command } 查看帮助。
answered-nothing = 这没有答复任何问题。请直接回复问题所在的消息，或发送 { $command } 查看待处理的问题。
words-not-passed-on = { $cause }你写的内容没有转达。如要随答复一起提交，请发送 { $command } 你的备注
nothing-pending = 没有待处理的问题。
more-in-the-inbox = 更多问题见网页收件箱。
pending-list =
    待处理：
    { $requests }

    请在各条消息处答复，或发送 { $command } 查看帮助。
because-edited = 编辑消息不会更改答复，请发送一条新消息
because-forwarded = 转发的是别人的话，请自己输入
because-not-text = 我只能读取文字，请使用按钮或用文字回复
or-send-approve-or-reject = 也可发送 { $approve } { $code } 来批准，或发送 { $reject } { $code } 来拒绝，命令后可附上备注
or-send-number = 也可发送 { $command } { $code } 序号
reply-to-answer = 回复本消息即可用文字答复，也可发送 { $command } { $code } 文字
reply-to-change = 如要修改字段值，请回复本消息，格式如 { $id }=值
reply-with-reason = 请回复你的理由。
or-send-reason = 也可发送 /reject { $code } 理由
reason = 理由
change-values = 修改字段值…
write-an-answer = 填写答复…
form-answer = 答复
your-answer = 你的答复
comment = 备注
your-reason = 你的理由
because-only-buttons = 在这里我只接受问题上的按钮和命令
form-did-not-open = 表单未能打开（{ $cause }）。请再按一次，或发送 { $command } 查看帮助。
cannot-write-to-you = 我无法给你发消息（{ $cause }），因此未能关联。
not-saved-try-again = 未能保存，请重试。
greeting = 关联之后，问题就会发送到这里。

## E-mails

open-to-answer = 打开并答复
open-its-page = 打开请求页面
replies-answer-nothing = 请在该页面登录并答复。回复本邮件不算作答复。
digest-subject = 来自你的智能体的 { $count } 条通知
has-no-address = { $name } 没有登录账号，请提供邮箱地址。
email-heading = 邮件
email-explanation = 用邮件接收问题。每封邮件都附有请求页面的链接，你可在该页面答复。
email-add = 接收邮件
invitation-subject = 邀请你加入 DecisionPing 上的 { $workspace }
invitation-text = { $inviter } 邀请你以{ $role }身份加入工作区 { $workspace }。
the-operator = 服务器运维人员
invitation-link = 接受邀请
invitation-note = 此链接七天内有效，仅可使用一次。如果你并未预期收到此邀请，请忽略。
reset-subject = 设置新的 DecisionPing 密码
reset-text = 有人申请为 { $email } 设置新密码。
reset-link = 设置新密码
reset-note = 此链接一小时内有效，仅可使用一次。如非本人操作，请忽略，你的密码不会改变。
email-not-set-up = 此服务器不发送邮件：尚未配置 `decisionping.email`。
email-needs-site = 此服务器不知道自己的地址，因此无法发送链接。请设置 `http.public_url`。
email-not-sent = 邮件未发送：{ $cause }

## ntfy

delivery-not-ntfy = 响应并非来自 ntfy；请检查 `ntfy.url`
open-to-read-the-rest = 打开即可查看其余内容。
open-to-approve = 如要批准，请打开查看。
ntfy-explanation = 在免费的 ntfy 应用中以推送通知的形式接收问题，无需账号。
ntfy-add = 接收推送通知
ntfy-topic-can-read = 任何知道此主题的人都能查看你的问题，请勿泄露。
ntfy-topic-can-answer = 任何知道此主题的人都能查看你的问题，并以你的身份答复，请勿泄露。
too-many-addresses = 每人最多可有 { $limit } 个地址。请先解除一个地址的关联。

## The web app: refusals and confirmations

inbox = 收件箱
history = 历史记录
chats = 聊天
projects = 项目
people = 成员
settings = 设置
not-in-workspace = 你不是此工作区的成员。
not-a-whole-number = { $label }必须是整数。
done = 完成
script-no-longer-visible = 你已无法查看或答复此请求。
script-text-not-sent = 你输入的文字未发送。
script-pressed-too-soon = 未发送：此内容刚刚出现或移动了位置。请再按一次。
script-value-changed = 未发送：有字段值已被修改。请检查后再按一次。
script-sending = 正在发送…
script-signed-out-not-sent = 未发送：登录已失效。你输入的文字已保留。
script-no-reply = 未收到响应，可能没有发送成功。可以放心再按一次。
script-too-late = 为时已晚：你的答复未发送。
script-discard = 丢弃
your-unsent-text = 你输入的以下文字未发送：
script-signed-out = 登录已失效。你输入的内容已保留。
script-connection-lost = 连接已断开，本页内容可能不是最新的。正在重试…
sign-in = 登录
script-loading = 正在加载…
script-not-loaded = 还有更多内容，但未能加载。请重试
script-not-sent = 未发送。{ $cause }
cross-site-form = 此表单由其他网站提交，因此未执行任何操作。
stale-form = 此表单已失效，因此未执行任何操作。请重试。
done-already = 该操作此前已完成，因此未重复执行。
http-status =
    { $status ->
        [400] 请求有误
        [401] 身份未验证
        [403] 禁止访问
        [404] 未找到
        [405] 不支持的请求方法
        [409] 操作冲突
        [429] 请求过于频繁
        [503] 服务不可用
       *[other] { $reason }
    }
no-such-page = 找不到该页面。
wrong-method = 此地址不接受这种请求。MCP 地址为 /mcp。
wrong-current-password = 当前密码错误。
account = 账号
something-new = 此请求有新内容。请查看后再按一次。
too-many-files = 正在读取的文件过多，请稍后重试。
too-many-attempts = 尝试次数过多，请一分钟后重试。
change-failed = 修改意外失败。
too-many-inboxes = 打开的收件箱过多。
audit-trail = 审计日志
inbox-with-count = （{ $count }）收件箱
size-and-lines = { $size }，{ $count } 行
the-quorum = 法定人数
the-reminder-interval = 提醒间隔
the-escalation-delay = 上报等待时间
tick-someone = 请至少勾选一位可以答复的成员，或选择所有成员。
saved = 已保存。{ $result }
project-is-restored = 项目 { $name } 已恢复。
project-is-created = 项目 { $name } 已创建。其智能体还需要密钥。
project-is-renamed = 项目已重命名为 { $name }。
the-number-of-days = 天数
key-is-revoked = 密钥 { $prefix }… 已撤销。
new-key = 你的新 API 密钥
new-key-explanation = 密钥仅显示这一次。请将它保存在变量 DECISIONPING_API_KEY 中。智能体只能用它提问，不能用它答复。
snippet-for-curl = 提出第一个问题
snippet-for-vs-code = 运行第一行，VS Code 随后会要求输入密钥。
snippet-for-http = 运行第一行，并在设置 DECISIONPING_API_KEY 后启动智能体。
snippet-for-stdio = 运行第一行，并将 DECISIONPING_API_KEY 写入 mcpd.yaml 所在目录的 .env 文件。
choose-an-event = 请至少选择一个事件。
webhook-is-removed = Webhook 已移除。
delivery-is-queued = 该投递已加入队列，等待重发。
webhook = Webhook
signing-secret = Webhook 的签名密钥
signing-secret-explanation = 签名密钥仅显示这一次。请使用任意 Standard Webhooks 库，用它验证每次投递。
in-new-workspace = 你已进入新工作区 { $name }。
merge-whom = 将此成员
merge-into = 合并到
invitation-heading = 邀请链接
send-invitation-to = 请将链接发给 { $person }，供其以{ $role }身份登录 { $workspace }。
send-invitation-to-one = 请将链接发给一个人，供其以{ $role }身份登录 { $workspace }。
invitation-sent = 链接已发送至 { $email }。
invitation-shown-once = 链接七天内有效，仅可使用一次，且仅显示这一次。
merged = 两位成员已合并为 { $name }，保留双方的聊天，只计一票。
merged-sign-in = 该成员在这里只能用 { $email } 登录。
invitations-are-revoked = 所有未使用的邀请均已撤销。
role-is-set = { $name } 的角色已设为{ $role }。
person-is-removed = { $name } 已被移除，不再计入任何法定人数。
chat-is-unlinked = { $chat } 已解除关联。
chat-is-added = 已添加 { $chat }。可发送测试消息，确认是否正常。
nothing-is-listening = 没有进程在监听
link-a-chat = 关联聊天
set-up-heading = 初始化 DecisionPing
set-up-introduction = 请设置你作为所有者的登录信息。随后你将获得供智能体使用的密钥。
set-up-button = 创建账号和密钥
join-heading = 你收到了邀请
join-introduction = 请设置你的登录信息。如果你在这里已有账号，请输入该账号的邮箱地址和密码。
join-button = 加入
sign-in-heading = 登录
not-set-up = 还没有初始化？请打开服务器启动时输出的链接。
sign-in-had-ended = 登录已失效，因此未发送任何内容。重新登录后，你输入的文字仍在。
answer-not-sent-yet = 你的答复尚未发送。
go-to-the-inbox = 前往收件箱

## The web app: signing in, and the account

sign-in-is-for = 此登录账号供 { $person } 使用，该成员已在该工作区的聊天中参与答复。
lost-password-by-command = 忘记密码？此服务器的运维人员可使用 `mcpd decisionping reset-password` 设置新密码。
email-address = 邮箱地址
password = 密码
password-length = （至少 8 个字符）
name-of-person = 姓名
name-hint = （选填；随你的答复显示）
lost-your-password = 忘记密码？
send-me-a-link = 给我发送链接
reset-is-on-its-way = 如果有账号使用此地址登录，链接将发送到该地址，一小时内有效。
topic-was-unlinked = 密码已设置。你的 ntfy 主题已解除关联，因为登录过你账号的人都能看到它。请重新添加 ntfy 以获取新主题。
new-password = 新密码
save-and-sign-in = 保存并登录
own-language-hint = 用于这些页面、你自己的聊天和你的邮件。
language = 语言
language-automatic = 跟随浏览器或聊天应用
save = 保存
change-password = 修改密码
your-password-changed-your = 密码已修改，你的其他会话均已退出登录。
current-password = 当前密码
switch-to = 切换到 { $name }
language-and-password = 语言和密码
sign-out = 退出登录
unsent-text = 以下文字未发送：
connect-a-client = 连接客户端

## The web app: the inbox and requests

count-pending = { $count } 个待处理
project = 项目
all-projects = 全部项目
filter = 筛选
expires-soonest = 最先过期：
nothing-left-on-this = 本页已没有待处理的问题
nothing-in-project = 此项目没有待处理的问题
show-all-projects = 显示全部项目
nothing-for-you = 没有等待你处理的问题
when-agent-asks-its = 智能体提问后，问题会显示在这里。
connect-an-agent = 连接智能体
get-questions-on-your = 在手机上接收问题
first-page = 第一页
next-page = 下一页
latest-notifications = 最新通知
all-notifications = 全部通知
back-to-the-inbox = 返回收件箱
still-waiting = 仍待处理
until-time = { $time } 截止
as-sentence = { $text }。
audience-without-you = { $audience }，因此你无法答复。
values-changed-by = 字段值最后由 { $editor } 修改。
key-that-asked-this = 发起此请求的密钥已被撤销。
waiting-for-an-answer = 等待答复
only-projects-approvers-can = 只有此项目的审批人才能答复，而你不是审批人。
scroll-read-rest = 滚动查看其余内容 ↓
comment-or-answer-in = 填写备注，或用文字答复
optional = （选填）
send-answer = 发送答复
download = 下载
show-it = 显示内容
open-on-its-own = 在单独页面中打开
link-goes-to = 指向 { $host }
the-whole-message = 完整消息
show-next-part = 已显示 { $size }，后面还有内容：显示下一部分
not-utf-8 = 部分内容不是 UTF-8 编码，显示为 �。下载的文件保持原样。
end-of-the-file = 文件结束
changed-files = { $count } 个变更的文件
first-changed-files = 前 { $count } 个变更的文件
file-belongs-to = 所属请求：
back-to-the-request = 返回请求
back-to-the-start = 回到开头
this-kind-file-not = 这里不显示此类文件。请仅在信任发送它的智能体时下载。
addressed-to = 指定由 { $names } 答复
request = 请求
timeline = 时间线
deliveries = 投递记录
it-went-no-chat = 此请求未发送到任何聊天。
link-one-be-notified = 关联聊天即可收到通知。
details = 详情
id = ID
external-id = 外部 ID
topic = 主题

## The web app: history and the audit trail

export-csv = 导出 CSV
export-json = 导出 JSON
search-text = 搜索内容
all = 全部
status = 状态
from-day = 开始日期
to-day = 结束日期
nothing-among-these-requests = 这批请求中没有匹配项
older-ones-have-yet = 更早的记录尚未搜索。
no-requests-yet = 暂无请求
every-question-notification-from = 智能体发来的每个问题和每条通知都会保存在这里。
nothing-matches = 没有匹配项
clear-the-filters = 清除筛选条件
column-by = 答复人
column-asked = 发起时间
column-outcome = 结果
older-requests = 更早的请求
events-about = 范围
everything = 全部
what = 操作
who = 操作者
nothing-among-these-events = 这批事件中没有匹配项
when = 时间
older-events = 更早的事件

## The web app: chats

is-connected = { $channel } 已连接
no-channel = 此服务器没有机器人。请在启动时提供 `DECISIONPING_TELEGRAM_TOKEN`、`DECISIONPING_WWCHAT_TOKEN` 或 Slack 的两个令牌，也可在配置中设置 `email` 或 `ntfy`。
confirm-unlink = 要解除 { $chat } 的关联吗？
confirm-unlink-private = 解除后，该成员也将无法在 { $channel } 的群聊中答复，直至重新关联。
no-chat-is-linked = 尚未关联聊天
link-one-questions-reach = 关联聊天后，问题会连同答复按钮一起发送到那里。
chat = 聊天
health = 状态
who-can-answer = 谁可以答复
private = 私聊
group = 群聊
failing = 异常
healthy = 正常
send-a-test = 发送测试消息
unlink = 解除关联
scan-this-with-your = 请用手机扫码，或在 ntfy 应用中订阅该主题。
qr-code = 二维码
server = 服务器
open-in-android-app = 在 Android 应用中打开
open-in-the-browser = 在浏览器中打开
keep-inbox-at-hand = 如要随时打开收件箱，请在手机浏览器中选择“添加到主屏幕”。
link-code-warning = 此关联码 15 分钟内有效，仅可使用一次。任何发送它的人都将以 { $name } 的身份答复，请勿泄露。
send-to-named-bot = 请向 @{ $bot } 发送以下内容：
send-this-bot = 请向机器人发送以下内容：
in-group-send-this = 在群聊中，请改为发送以下内容：
or-scan-this-with = 或用手机扫码：
open-the-chat = 打开聊天
add-to-a-group = 添加到群聊
send-once-a-bot-runs = 待有进程使用机器人的令牌运行后，请向机器人发送以下内容：

## The web app: people

people-with-one-name = 有 { $count } 位成员都名为 { $name }，且各有一票。如果是同一个人，请在下方合并。
confirm-hand-over = 要将工作区移交给 { $name } 吗？你将成为管理员。
confirm-remove-person = 要移除 { $name } 吗？其对待处理请求的批准将不再计入。
unused-invitations = { $count } 个未使用的邀请
person = 成员
answers-in-chats-only = 仅在聊天中答复
give-a-sign-in = 开通登录账号
make-approver = 设为审批人
make-owner = 设为所有者
make-admin = 设为管理员
remove = 移除
invite-someone = 邀请成员
approvers-answer-requests-admins = 审批人负责答复请求。管理员还可管理项目、密钥、聊天和审批人。对于已在聊天中答复的成员，请使用其所在行的“开通登录账号”按钮，以免同一个人变成两位成员。
approver = 审批人
admin = 管理员
invitation-address = 收件邮箱
create-invitation-link = 创建邀请链接
revoke-all = 全部撤销
merge-two-people = 合并两位成员
for-one-person-who = 用于同一个人被列出两次的情况。合并后保留双方的聊天和较高的角色，只计一票。
choose = 请选择…
chats-only = 仅限聊天
make-one-person-these = 要将这两位成员合并为一人吗？此操作无法撤回。
merge-button = 合并
column-role = 角色

## The web app: projects and webhooks

key-count = { $count } 个密钥
approval-count = 需 { $count } 人批准
approvals-from = { $count } 位审批人中{ $approvals }
reminds = 会提醒
escalates = 会上报
no-projects-yet = 暂无项目
project-holds-agents-keys = 项目用于存放智能体的密钥和请求。请在下方创建。
name-of-thing = 名称
keys = 密钥
policy = 策略
archived = 已归档
new-project = 新项目
create-project = 创建项目
scopes-by-command = 会产生模型费用的权限范围只能使用 `mcpd decisionping key create --scope` 授予。
confirm-archive = 要归档 { $name } 吗？
api-keys = API 密钥
agent-needs-key-ask = 智能体需要密钥才能提问。创建密钥后，你会得到客户端的配置片段。
key = 密钥
also-reaches = 还可访问
last-used = 上次使用
expires = 有效期
used = 使用于
never-used = 从未使用
key-expired = 已过期
valid-until = 有效期至
never-expires = 永不过期
revoked = 已撤销
revoke-this-key-agents = 要撤销此密钥吗？使用它的智能体将立即无法访问。
revoke = 撤销
label = 标签
label-hint = （选填；随使用它提出的问题显示）
expires-after = 有效期
in-days = （天）
never = 永不过期
create-key = 创建密钥
while-project-archived-its = 项目归档期间，其密钥无法使用，也不能创建新密钥。
policy-hint = “谁可以答复”的修改立即生效，其余设置适用于新请求。任何请求都不会因超时而获得批准。
who-may-answer = 谁可以答复
everyone-in-the-workspace = 工作区的所有成员
only-these-people = 仅限以下成员：
people-who-must-approve = 批准所需的法定人数
remind-every = 提醒间隔
in-seconds = （秒）
off = 关闭
escalate-after = 上报等待时间
quorum-also-covers-choices = 法定人数也适用于选择类请求：需有同样多的人选择同一项
send-only-to = 仅发送到
none-ticked-all-others = （均不勾选则发送到上报对象以外的所有聊天）
escalate-to = 上报到
unlinked = 已解除关联
save-policy = 保存策略
webhooks = Webhook
disabled = 已停用
add-url-get-signed = 添加 URL 后，每当请求发起、得到答复、过期或被取消时，它都会收到带签名的 POST。
events = 事件
add-webhook = 添加 Webhook
rename-or-archive = 重命名或归档
rename = 重命名
restore = 恢复
archive = 归档
archiving-stops-its-keys = 归档会停用项目的密钥，并取消其待处理的请求。历史记录仍会保留。
webhook-events = 事件：{ $events }
webhook-disabled-because = 已停用，原因：{ $reason }。重发任意一条投递记录即可重新启用。
attempt-count = 已尝试 { $count } 次
back-to-the-project = 返回项目
remove-this-webhook = 要移除此 Webhook 吗？
nothing-sent-yet = 尚未发送任何内容
next-these-events-will = 下次发生这些事件时，会以 POST 方式发送到此 URL。
resend = 重发

## The web app: a workspace's settings

settings-of = { $name } 的设置
retention = 保留期限
settled-requests-older-than = 已结束的请求超过此期限后将被永久删除。
days-to-keep = 保留天数
for-ever = 永久保留
save-requests-older-than = 要保存吗？超过此期限的请求将被删除。
for-group-chats-for = 用于群聊，以及语言未知的成员。
set-language = 设置语言
another-workspace = 新建工作区
it-has-its-own = 新工作区有独立的成员、聊天和项目。可在页面顶部一角切换工作区。
create-workspace = 创建工作区
only-owner-can-change = 只有所有者才能修改此设置。
recent-changes = 最近的变更
whole-audit-trail = 完整审计日志
