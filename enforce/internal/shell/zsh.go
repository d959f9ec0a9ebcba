package shell

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/branch-guard/branch-guard/enforce/internal/unknown"
)

func (w *walker) forExpansion(word *syntax.Word, s *state) *syntax.Word {
	if !s.has(zsh) {
		return word
	}
	return &syntax.Word{Parts: w.asBash(word.Parts, s, false)}
}

// asBash rewrites zsh's parameter expansions to those that give the same words in bash, which is what mvdan/sh expands.
func (w *walker) asBash(parts []syntax.WordPart, s *state, quoted bool) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			parts[i] = &syntax.DblQuoted{Parts: w.asBash(part.Parts, s, true)}
		case *syntax.ParamExp:
			if part.Param != nil {
				parts[i] = w.parameterAsBash(*part, s, quoted)
			}
		}
	}
	return parts
}

func (w *walker) parameterAsBash(param syntax.ParamExp, s *state, quoted bool) syntax.WordPart {
	v := (&expansion{w: w, s: s}).lookup(param.Param.Value)
	splits := param.Split == syntax.OptOn || param.Flags != nil && (param.Flags.Value == "z" || param.Flags.Value == "f")
	if splits {
		param.Flags, param.Split = nil, syntax.OptUnset
	}
	if param.Index != nil || len(param.Modifiers) > 0 {
		if text, ok := w.zshElement(param, v, s); ok && !quoted {
			return &syntax.SglQuoted{Value: text}
		} else if ok && !strings.Contains(text, `\`) {
			return &syntax.Lit{Value: text}
		}
	} else if v.list != nil && syntax.ValidName(param.Param.Value) {
		param.Short, param.Index = false, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: "@"}}}
	}
	// zsh does not split an unquoted value into words, though it drops an empty one.
	if quoted || splits || v.value == "" && v.list == nil {
		return &param
	}
	return &syntax.DblQuoted{Parts: []syntax.WordPart{&param}}
}

// zshElement computes $array[N], which counts from one, and the modifiers that take a path apart.
func (w *walker) zshElement(param syntax.ParamExp, v variable, s *state) (text string, ok bool) {
	text = v.value
	if index, isWord := param.Index.(*syntax.Word); isWord {
		n, err := strconv.Atoi(w.literal(index, s))
		if err != nil || v.list == nil || n < 1 || n > len(*v.list) || slices.Contains(*v.list, unknown.Words) {
			return "", false
		}
		text = (*v.list)[n-1]
	} else if param.Index != nil || v.list != nil {
		return "", false
	}
	for _, modifier := range param.Modifiers {
		switch modifier.Value {
		case "h":
			text = filepath.Dir(text)
		case "t":
			text = filepath.Base(text)
		case "a", "A", "P":
			text = w.real(s, text)
		default:
			return "", false
		}
	}
	return text, !unknown.In(v.value) && param.Flags == nil && param.Exp == nil && param.Repl == nil && param.Slice == nil && !param.Length
}
