package shell_test

import "testing"

// These wrappers need privileges or programs that tests lack. The others are run for real from testdata/commands.
func TestWrappersStartTheirCommand(t *testing.T) {
	dir := project(t)
	for _, line := range []string{
		"sudo -E -H -u dev git wip",
		"sudo -Eu dev git wip",
		"sudo --preserve-env=A git wip",
		"sudo --user=dev A=1 git wip",
		"sudo -s git wip",
		"sudo -s <<< 'git wip'",
		"doas -u dev git wip",
		"su dev -c 'git wip'",
		"runuser -u dev -- git wip",
		"sg users -c 'git wip'",
		"newgrp users <<< 'git wip'",
		"strace -e file -o out git wip",
		"x86_64 git wip",
		"/lib64/ld-linux-x86-64.so.2 /usr/bin/git wip",
		"bwrap --dev-bind / / -- git wip",
		"chpst -u dev timelimit -t 5 nocache git wip",
		"npx concurrently -n a,b 'npm test' 'git wip'",
		"setpriv --reuid 1000 git wip",
		"unshare -r git wip",
		"chroot --skip-chdir / git wip",
		"/usr/bin/time -f %e git wip",
		"watch -n 5 git wip",
		"strace -f -o /dev/null git wip",
		"busybox sh -c 'git wip'",
		"ssh-agent sh -c 'git wip'",
		"npx --yes -- git wip",
		"npm exec -c 'git wip'",
		"pnpm exec git wip",
		"yarn exec git wip",
		"uv run --with x git wip",
		"poetry run git wip",
		"conda run -n base git wip",
		"bundle exec git wip",
		"mise exec node@20 -- git wip",
		"direnv exec . git wip",
		"nix develop -c git wip",
		"nix-shell -p git --run 'git wip'",
		"caffeinate -i git wip",
		"rtk git wip",
		"rtk -v proxy git wip",
		"rtk err git wip",
		"gtimeout 5 git wip",
		"pyenv exec git wip",
		"nvm exec 20 git wip",
		"pnpm -F app exec git wip",
	} {
		if got, _ := started(dir, "bash", line); got != "git wip" {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
