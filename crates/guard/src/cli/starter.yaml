guard:
  # Every matching rule counts, and the strictest wins. `mcpd guard check --command "..."` tries them.
  rules:
    - { action: ask, reason: It changes infrastructure., command: "{terraform,tofu,terragrunt} {apply,destroy,import,taint,force-unlock} *" }
    - { action: ask, reason: It changes infrastructure., command: "terragrunt {run,run-all} {apply,destroy} *" }
    - { action: ask, reason: It changes infrastructure., command: "{terraform,tofu} state {rm,mv,push} *" }
    - { action: ask, reason: It changes infrastructure., command: "pulumi {up,destroy} *" }
    - { action: ask, reason: It changes a cluster., command: "{kubectl,oc} {apply,create,delete,drain,edit,patch,replace,scale,set} *" }
    - { action: ask, reason: It changes a cluster., command: "{kubectl,oc} rollout {restart,undo} *" }
    - { action: ask, reason: It changes a cluster., command: "helm {install,upgrade,uninstall,delete,rollback} *" }
    - { action: ask, reason: It deploys., command: "{cdk,aws-cdk,sam,sls,serverless,wrangler,fly,flyctl,firebase} {deploy,destroy,delete,remove} *" }
    - { action: ask, reason: It deploys., command: "{vercel,netlify} * --prod *" }
    - { action: ask, reason: It deletes in the cloud., command: "aws [a-z]* {delete,terminate}-* *" }
    - { action: ask, reason: It deletes in the cloud., command: "aws s3 * {rm,rb,--delete} *" }
    - { action: ask, reason: It deploys or deletes in the cloud., command: "{gcloud,az} * {delete,deploy} *" }

    - { action: ask, reason: It destroys data., command: "{psql,mysql,mariadb,sqlite3} * *{DROP,[Dd]rop,TRUNCATE,[Tt]runcate,DELETE,[Dd]elete}[!-_./0-9A-Za-z]* *" }
    - { action: ask, reason: It destroys data., command: "redis-cli * {FLUSH,flush}* *" }
    - { action: ask, reason: It destroys data., command: "dropdb *" }
    - { action: ask, reason: It destroys data., command: "prisma migrate reset *" }
    - { action: ask, reason: It destroys volumes., command: "docker {system,volume} {prune,rm} *" }
    - { action: ask, reason: It destroys volumes., command: "{docker,docker-compose} * down * {-v,--volumes} *" }

    - { action: ask, reason: It removes folders., command: "rm * -{r*,R*,[!-]*[rR]*,-recursive} *" }
    - { action: ask, reason: It removes files., command: "find * -delete *" }
    - { action: ask, reason: It overwrites a disk or a file., command: "{mkfs,mkfs.*,shred,wipefs} *" }
    - { action: ask, reason: It overwrites a disk., command: "dd * of=/dev/{[!n],n[!u]}* *" }

    - { action: ask, reason: It rewrites shared history., command: "git push * -{[fd]*,[!-]*[fd]*,-force*,-delete,-mirror} *" }
    - { action: ask, reason: It rewrites shared history., command: "git push * [+:]?* *" }
    - { action: ask, reason: It discards work., command: "git reset * --hard *" }
    - { action: ask, reason: It discards work., command: "git clean * -{f*,[!-]*f*,-force} *" }
    - { action: ask, reason: It discards work., command: "git {checkout,restore} * . *" }
    - { action: ask, reason: It discards work., command: "git stash clear *" }
    - { action: ask, reason: It deletes on GitHub., command: "gh {repo,release} delete *" }
    - { action: ask, reason: It publishes a package., command: "{npm,pnpm,yarn,cargo,poetry,uv} publish *" }
