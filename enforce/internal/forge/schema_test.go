package forge

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/branch-guard/branch-guard/enforce/internal/wordlist"
	"github.com/branch-guard/branch-guard/testdata/scratch"
)

// These tests hold the tables against the forges' published schemas, so that a misspelt route or field cannot go unnoticed.

func TestGitHubRoutesArePublished(t *testing.T) {
	t.Parallel()
	description := read(t, scratch.NPM(t, "@octokit/openapi@24.0.0")+"/@octokit/openapi/generated/api.github.com.json")
	// Only the enterprise cloud has this route.
	checkRoutes(t, &github, description, "/enterprises/")
}

// CheckGiteaRoutes takes the description that a running Gitea serves.
func CheckGiteaRoutes(t *testing.T, description string) {
	// These came after version 1.25.
	checkRoutes(t, &gitea, []byte(description), "force_push", "PUT branches/")
}

// GraphQLSchema returns the node_modules directory that has GitHub's schema.
func GraphQLSchema(t testing.TB) string { return scratch.NPM(t, "@octokit/graphql-schema@16.0.0") }

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

var templateField = regexp.MustCompile(`[{|]([A-Za-z_]+)`)

// fieldsRead lists the fields on which a rule depends.
func fieldsRead(r rule) []string {
	var names []string
	for _, found := range templateField.FindAllStringSubmatch(r.of+r.base+r.in, -1) {
		names = append(names, found[1])
	}
	for condition := range strings.FieldsSeq(r.when) {
		name, _, _ := strings.Cut(strings.TrimLeft(condition, "!?"), "=")
		names = append(names, name)
	}
	return names
}

var reference = regexp.MustCompile(`#/(?:definitions|components/schemas)/([\w-]+)`)

// checkRoutes requires that each rule matches an operation that takes all of its fields, unless it holds one of the excused texts.
func checkRoutes(t *testing.T, s *service, description []byte, excused ...string) {
	var api struct {
		Paths map[string]map[string]*struct{ Parameters, RequestBody json.RawMessage }
		// Swagger keeps its schemas in one place, and OpenAPI in the other.
		Definitions map[string]json.RawMessage
		Components  struct{ Schemas map[string]json.RawMessage }
	}
	if err := json.Unmarshal(description, &api); err != nil {
		t.Fatal(err)
	}
	for _, r := range s.routes {
		methods, pattern, _ := strings.Cut(r.on, " ")
		if !strings.HasPrefix(pattern, "/") {
			pattern = "/repos/#/#/" + pattern
		}
		published := false
		for path, operations := range api.Paths {
			if _, fits := match(pattern[1:], strings.Split(path[1:], "/")); !fits {
				continue
			}
			for method := range strings.SplitSeq(strings.ToLower(methods), ",") {
				operation := operations[method]
				if operation == nil {
					continue
				}
				text := string(operation.Parameters) + string(operation.RequestBody)
				for _, found := range reference.FindAllStringSubmatch(text, -1) {
					text += string(api.Definitions[found[1]]) + string(api.Components.Schemas[found[1]])
				}
				lacks := func(name string) bool { return !strings.Contains(text, `"`+name+`"`) }
				published = published || !slices.ContainsFunc(fieldsRead(r), lacks)
			}
		}
		if !published && !slices.ContainsFunc(excused, func(text string) bool { return strings.Contains(r.on+" "+r.when, text) }) {
			t.Errorf("%s: no %s takes %q", s.cli, r.on, fieldsRead(r))
		}
	}
}

// graphType is a field, an argument or a type, as GraphQL describes its own schema.
type graphType struct {
	Name                      string
	Type, OfType              *graphType
	Fields, Args, InputFields []graphType
}

func TestGitHubMutationsArePublished(t *testing.T) {
	t.Parallel()
	var document struct {
		Schema struct{ Types []graphType } `json:"__schema"`
	}
	if err := json.Unmarshal(read(t, GraphQLSchema(t)+"/@octokit/graphql-schema/schema.json"), &document); err != nil {
		t.Fatal(err)
	}
	types := map[string]graphType{}
	for _, each := range document.Schema.Types {
		types[each.Name] = each
	}
	inputs := map[string]string{}
	for _, mutation := range types["Mutation"].Fields {
		inputs[mutation.Name] = inputNames(mutation.Args, types, 3)
	}
	for _, r := range github.mutations {
		for _, name := range append(fieldsRead(r), "input") {
			if !wordlist.Has(inputs[r.on], name) {
				t.Errorf("no mutation %s takes %s", r.on, name)
			}
		}
	}
}

func inputNames(fields []graphType, types map[string]graphType, depth int) (names string) {
	for _, field := range fields {
		names += field.Name + " "
		for wrapped := field.Type; wrapped != nil && depth > 1; wrapped = wrapped.OfType {
			names += inputNames(types[wrapped.Name].InputFields, types, depth-1)
		}
	}
	return names
}
