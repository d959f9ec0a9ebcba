package pwsh

import "strings"

// command reads the words and redirects of one member of a pipeline.
func (p *parser) command(command *Command) *Command {
	if command.Expression == nil {
		command.Dotted = p.peek(0) == '.' && oneOf(p.peek(1), " \t'\"$({")
		if command.Dotted || p.peek(0) == '&' {
			p.at++
			p.blanks()
		}
		command.Words = []Word{{Value: p.argument()}}
	}
	for !p.atEndOfStatement() && !oneOf(p.peek(0), "|&") {
		switch {
		case p.peek(0) == '>' || oneOf(p.peek(0), "123456*") && p.peek(1) == '>':
			command.Redirects = append(command.Redirects, p.redirect())
		case command.Expression != nil:
			p.fail()
		default:
			command.Words = append(command.Words, p.word())
		}
	}
	return command
}

func (p *parser) redirect() Redirect {
	redirect := Redirect{Output: oneOf(p.peek(0), ">1*")}
	p.takeUntil(">")
	redirect.Appends = p.take(">")
	if p.take("&1") || p.take("&2") {
		return Redirect{}
	}
	p.blanks()
	redirect.Target = p.argument()
	return redirect
}

func (p *parser) word() (word Word) {
	start := p.at
	switch {
	case p.take("--%"):
		return Word{Verbatim: true, Value: Text(p.takeWhile(func(c byte) bool { return c != '\n' && c != '|' }))}
	case p.peek(0) == '@' && inName(p.peek(1)):
		p.at++
		return Word{Splat: true, Value: Variable(p.takeWhile(inName))}
	case p.peek(0) == '-' && isLetter(p.peek(1)):
		word.Parameter = p.takeWhile(func(c byte) bool { return inName(c) || c == '-' })[1:]
		if endsWord(p.peek(0)) && !p.sees(",") {
			return word
		}
		if !p.next(":") {
			word.Parameter, p.at = "", start
		}
	}
	items, joined := List{p.argument()}, true
	for end := p.at; p.next(","); end = p.at {
		joined = joined && p.at == end+1
		items = append(items, p.argument())
	}
	word.Value = items[0]
	if len(items) > 1 {
		word.Value, word.Joined = items, joined
	}
	return word
}

// argument reads an expression if one starts here, or else a bare word.
func (p *parser) argument() Node {
	start := p.at
	switch c := p.peek(0); {
	case p.revisionSuffix() > 0:
	case oneOf(c, `'"({`), p.sees("$("), c == '@' && oneOf(p.peek(1), `({'"`):
		return p.members(p.primary())
	case p.startsVariable():
		variable := p.variable()
		if endsWord(p.peek(0)) || p.startsMember() {
			return p.members(variable)
		}
		if p.fault == nil {
			p.at = start
		}
	}
	return p.bareWord()
}

// revisionSuffix returns the length of git's @{1} or ^{tree}, if one comes next.
// PowerShell would trip over it, so it is read as it was meant.
func (p *parser) revisionSuffix() int {
	if !p.sees("@{") && !p.sees("^{") {
		return 0
	}
	length := 2
	for inName(p.peek(length)) || oneOf(p.peek(length), ".-") {
		length++
	}
	if p.peek(length) != '}' || length == 2 && p.sees("@") {
		return 0
	}
	return length + 1
}

func (p *parser) bareWord() Node {
	var text template
	if endsWord(p.peek(0)) {
		p.fail()
	}
	for !endsWord(p.peek(0)) && !p.sees("`\n") {
		switch length := p.revisionSuffix(); {
		case length > 0:
			text.WriteString(p.text[p.at : p.at+length])
			p.at += length
		case oneOf(p.peek(0), `'"`):
			text.add(p.primary())
		default:
			p.piece(&text)
		}
	}
	return text.node()
}

// template gathers the parts of a string.
type template struct {
	strings.Builder
	parts Template
}

func (t *template) add(part Node) {
	t.parts = append(t.parts, Text(t.String()), part)
	t.Reset()
}

func (t *template) node() Node {
	if t.parts == nil {
		return Text(t.String())
	}
	return append(t.parts, Text(t.String()))
}

// piece reads one character, escape or expansion of a string.
func (p *parser) piece(text *template) {
	c := p.peek(0)
	switch {
	case p.sees("$("):
		text.add(p.primary())
	case p.startsVariable():
		text.add(p.variable())
	case c == '`' && p.at+1 < len(p.text):
		c = p.peek(1)
		if i := strings.IndexByte("0abefnrtv", c); i >= 0 {
			c = "\x00\a\b\x1b\f\n\r\t\v"[i]
		}
		text.WriteByte(c)
		p.at += 2
	default:
		text.WriteByte(c)
		p.at++
	}
}

func (p *parser) quoted() Node {
	var text template
	if p.take("'") {
		for text.WriteString(p.takeUntil("'")); p.take("'"); {
			text.WriteString("'" + p.takeUntil("'"))
		}
		return text.node()
	}
	for p.at++; !p.done() && (!p.sees(`"`) || p.sees(`""`)); {
		p.take(`"`)
		p.piece(&text)
	}
	p.expect(`"`)
	return text.node()
}

func (p *parser) hereString() Node {
	quote := p.peek(1)
	end := "\n" + string(quote) + "@"
	p.at += 2
	p.takeWhile(func(c byte) bool { return c == ' ' || c == '\t' })
	if !p.sees("\n") {
		p.fail()
	}
	if quote == '\'' {
		return Text(strings.TrimPrefix(p.takeUntil(end), "\n"))
	}
	var text template
	if !p.sees(end) {
		p.take("\n")
	}
	for !p.done() && !p.sees(end) {
		p.piece(&text)
	}
	p.takeUntil(end)
	return text.node()
}

func (p *parser) startsVariable() bool {
	return p.peek(0) == '$' && (inName(p.peek(1)) || oneOf(p.peek(1), "{?^$"))
}

func (p *parser) variable() Variable {
	p.at++
	var name string
	switch start := p.at; {
	case p.take("{"):
		name = p.takeUntil("}")
	case p.take("?"), p.take("^"), p.take("$"):
		name = p.text[start:p.at]
	default:
		p.takeWhile(inName)
		if p.peek(0) == ':' && inName(p.peek(1)) {
			p.at++
			p.takeWhile(inName)
		}
		name = p.text[start:p.at]
	}
	if name == "?" || strings.EqualFold(name, "LastExitCode") {
		p.statusReads++
	}
	return Variable(name)
}
