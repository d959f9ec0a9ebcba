package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// Positions in /proc/PID/stat, counted from the field after the program's name.
const (
	parentField  = 1
	startedField = 19
)

func find(id int) (Process, bool) {
	stat := read(id, "stat")
	// The name stands in parentheses, and may hold anything.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startedField {
		return Process{}, false
	}
	parent, err := strconv.Atoi(fields[parentField])
	return Process{ID: id, Started: fields[startedField], Args: splitStrings(read(id, "cmdline")), parent: parent}, err == nil
}

func environment(id int) []string { return splitStrings(read(id, "environ")) }

func read(id int, name string) []byte {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/" + name)
	return content
}
