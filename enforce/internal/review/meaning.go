package review

import (
	"encoding/json"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// meaning is what a request asks for, apart from its spacing, comments, needless quotes and order of keys.
func (r Request) meaning() []any {
	var metadata any
	_ = json.Unmarshal(r.Metadata, &metadata) // There may be none.
	switch r.Action {
	case "shell":
		return []any{reprinted(strings.Join(r.Resources, "\n")), metadata}
	case "execute":
		return []any{strings.Join(strings.Fields(r.Code), ""), metadata}
	}
	return []any{r.Resources, metadata}
}

// reprinted returns a command line in one spelling of the many that the shell reads alike.
func reprinted(line string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return strings.Join(strings.Fields(line), " ")
	}
	for node := range syntax.Preorder(file) {
		if command, ok := node.(*syntax.CallExpr); ok {
			for _, word := range command.Args {
				unquote(word)
			}
		}
	}
	var text strings.Builder
	printer := syntax.NewPrinter(syntax.SingleLine(true))
	for _, statement := range file.Stmts {
		_ = printer.Print(&text, statement) // A strings.Builder cannot fail.
		text.WriteByte('\n')
	}
	return text.String()
}

// unquote puts a word's quoted text in single quotes, or in none where it needs none.
func unquote(word *syntax.Word) {
	for i, part := range word.Parts {
		var text string
		switch quoted := part.(type) {
		case *syntax.SglQuoted:
			if !quoted.Dollar {
				text = quoted.Value
			}
		case *syntax.DblQuoted:
			if inner := (&syntax.Word{Parts: quoted.Parts}).Lit(); !strings.Contains(inner, `\`) {
				text = inner
			}
		}
		if spelled, err := syntax.Quote(text, syntax.LangBash); err == nil && text != "" {
			word.Parts[i] = &syntax.Lit{ValuePos: part.Pos(), ValueEnd: part.End(), Value: spelled}
		}
	}
}
