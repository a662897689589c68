### Simplified Chinese. Model-written.

skip-to-content = 跳到主要内容
main-menu = 主菜单
copy = 复制
copied = 已复制

## Time until a question expires, in a small badge. A script fills in the number, so no plural form can be chosen.

days-left = 剩余 { $count } 天
hours-left = 剩余 { $count } 小时
minutes-left = 剩余 { $count } 分钟
seconds-left = 剩余 { $count } 秒
time-is-up = 时间已到
