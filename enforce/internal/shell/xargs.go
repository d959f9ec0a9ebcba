package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	words "mvdan.cc/sh/v3/shell"

	"github.com/branch-guard/branch-guard/enforce/internal/getopt"
	"github.com/branch-guard/branch-guard/enforce/internal/proc"
	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

// splitWords splits text at blanks and removes quotes, as xargs and env -S do.
func splitWords(text string) []string {
	var all []string
	for line := range strings.Lines(text) {
		fields, err := words.Split(line)
		if err != nil || strings.Contains(line, "#") {
			fields = strings.Fields(line)
		}
		all = append(all, fields...)
	}
	return unknown.Split(all)
}

func substitute(command []string, placeholder, item string) []string {
	filled := make([]string, len(command))
	for i, word := range command {
		filled[i] = strings.ReplaceAll(word, placeholder, unknown.OneWord(item))
	}
	return filled
}

const xargsOptions getopt.Spec = "+0|null a|arg-file= d|delimiter= E= e|eof? I= J= i|replace? L= l|max-lines? n|max-args= P|max-procs= " +
	"s|max-chars= r|no-run-if-empty process-slot-var= R= S="

func xargs(p *process) proc.Status {
	parsed := xargsOptions.Parse(p.Args[1:])
	command := parsed.Operands
	if len(command) == 0 {
		command = []string{"echo"}
	}
	text := p.Input()
	if path := parsed.Value("arg-file"); path != "" {
		text = p.Read(path)
	}
	placeholder := ""
	if parsed.Has("I", "J", "replace") {
		placeholder = cmp.Or(parsed.Value("I", "J", "replace"), "{}")
	}
	batches := xargsBatches(parsed, text, placeholder != "")
	if len(batches) == 0 && placeholder == "" && !parsed.Has("no-run-if-empty") {
		batches = [][]string{nil}
	}
	status := proc.Success
	for _, batch := range batches {
		if placeholder == "" {
			status = either(status, p.Exec(slices.Concat(command, batch)...))
		} else {
			status = either(status, p.Exec(substitute(command, placeholder, strings.Join(batch, " "))...))
		}
	}
	return status
}

func xargsBatches(parsed getopt.Parsed, text string, onePerItem bool) (batches [][]string) {
	size, _ := strconv.Atoi(parsed.Value("max-args"))
	var items []string
	switch {
	case parsed.Has("null", "delimiter"):
		delimiter := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\0`, "\x00").Replace(cmp.Or(parsed.Value("delimiter"), "\x00"))
		if text != "" {
			items = unknown.Split(strings.Split(strings.TrimSuffix(text, delimiter), delimiter))
		}
		if onePerItem {
			size = 1
		}
	case onePerItem || parsed.Has("L", "max-lines"):
		for line := range strings.Lines(text) {
			if fields := splitWords(line); len(fields) > 0 {
				batches = append(batches, fields)
			}
		}
		return batches
	default:
		items = splitWords(text)
	}
	if size <= 0 {
		size = len(items) + 1
	}
	return slices.Collect(slices.Chunk(items, size))
}
