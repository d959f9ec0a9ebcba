package pwsh

import (
	"slices"
	"strings"

	"github.com/branch-guard/branch-guard/enforce/internal/proc"
)

// Argument is a Word with its value computed.
type Argument struct {
	// Parameter is the name after a dash, and Bare says that no value is attached to it.
	Parameter    string
	Value        Value
	Bare, Joined bool
}

// Argv returns what a program gets for args.
func Argv(args []Argument) (argv []string) {
	for _, arg := range args {
		switch {
		case arg.Bare:
			argv = append(argv, "-"+arg.Parameter)
		case arg.Parameter != "":
			argv = append(argv, "-"+arg.Parameter+":"+arg.Value.Join(","))
		case arg.Joined:
			argv = append(argv, arg.Value.Join(","))
		default:
			argv = append(argv, arg.Value.Strings()...)
		}
	}
	return argv
}

// Signature lists a command's parameters in lower case, with | between the spellings of one.
// A name ends in * if it takes a value by position too, in = if only by name, and in neither if it is a switch.
type Signature string

// Common holds the parameters that every cmdlet has.
const Common Signature = ` erroraction|ea= warningaction|wa= informationaction|infa= progressaction= errorvariable|ev=
	outvariable|ov= verbose|vb debug|db whatif|wi confirm|cf`

// Bound holds arguments under the first spelling of their parameters.
type Bound struct {
	Named map[string]Value
	// Rest holds those that no parameter takes, and Strange says that one of them has a dash.
	Rest    Value
	Strange bool
}

// Text returns a parameter's value, or nothing.
func (b Bound) Text(name string) string { return b.Named[name].String() }

// Has reports whether a parameter is given, and not as $false.
func (b Bound) Has(name string) bool { return b.Named[name].Truth() != proc.Failure }

// Bind matches args with parameters, whose names may be cut short.
func (s Signature) Bind(args []Argument) Bound {
	parameters := strings.Fields(string(s))
	bound := Bound{Named: map[string]Value{}}
	var loose []Value
	for i := 0; i < len(args); i++ {
		arg := args[i]
		parameter := find(parameters, strings.ToLower(arg.Parameter))
		switch {
		case arg.Parameter == "":
			loose = append(loose, arg.Value)
		case parameter == "":
			bound.Strange = true
			loose = append(loose, Of(Argv(args[i:i+1])...))
		case !arg.Bare:
			bound.Named[nameOf(parameter)] = arg.Value
		case strings.ContainsAny(parameter, "*=") && i+1 < len(args):
			i++
			bound.Named[nameOf(parameter)] = args[i].Value
		default:
			bound.Named[nameOf(parameter)] = Bool(true)
		}
	}
	for _, value := range loose {
		free := slices.IndexFunc(parameters, func(parameter string) bool {
			_, taken := bound.Named[nameOf(parameter)]
			return !taken && strings.HasSuffix(parameter, "*")
		})
		if free < 0 || bound.Strange && strings.HasPrefix(value.String(), "-") {
			bound.Rest.Items = append(bound.Rest.Items, value.Items...)
		} else {
			bound.Named[nameOf(parameters[free])] = value
		}
	}
	return bound
}

func nameOf(parameter string) string {
	name, _, _ := strings.Cut(strings.TrimRight(parameter, "*="), "|")
	return name
}

// find returns the parameter that is spelt name, or else the first that starts so.
func find(parameters []string, name string) (found string) {
	for _, parameter := range parameters {
		for spelling := range strings.SplitSeq(strings.TrimRight(parameter, "*="), "|") {
			if spelling == name {
				return parameter
			}
			if found == "" && strings.HasPrefix(spelling, name) {
				found = parameter
			}
		}
	}
	return found
}

// Signature returns the parameters that a block declares.
func (b *Block) Signature() Signature {
	var all strings.Builder
	for _, parameter := range b.Parameters {
		all.WriteString(" " + strings.ToLower(parameter.Name))
		if !parameter.Switch {
			all.WriteString("*")
		}
	}
	return Signature(all.String())
}
