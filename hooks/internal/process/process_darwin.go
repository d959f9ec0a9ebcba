package process

import (
	"strconv"

	"golang.org/x/sys/unix"
)

func find(id int) (Process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", id)
	if err != nil || id == 0 {
		return Process{}, false
	}
	args, _ := startedWith(id)
	started := strconv.FormatInt(info.Proc.P_starttime.Nano(), 10)
	return Process{ID: id, Started: started, Args: args, parent: int(info.Eproc.Ppid)}, true
}

func environment(id int) []string {
	_, env := startedWith(id)
	return env
}

func startedWith(id int) (args, env []string) {
	raw, _ := unix.SysctlRaw("kern.procargs2", id)
	return parseProcargs(raw)
}
