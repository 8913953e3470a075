package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// nodes gives every node of one type in the folders' code, less its tests.
func nodes[N ast.Node](t *testing.T, folders ...string) (found []N) {
	t.Helper()
	for _, name := range files(t, ".go", folders...) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
		harness.Must(t, err)
		for node := range ast.Preorder(file) {
			if node, ok := node.(N); ok {
				found = append(found, node)
			}
		}
	}
	return found
}

// literals gives every string that is written out under a node.
func literals(under ast.Node) (found []string) {
	for node := range ast.Preorder(under) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value) // The parser has checked it.
			found = append(found, text)
		}
	}
	return found
}

// wantNamed wants each name in a code span of the text, whole, or as a heading. known is one that must be among the
// names: without it, the way that they are found has stopped working.
func wantNamed(t *testing.T, where, text string, names []string, known string) {
	t.Helper()
	if !slices.Contains(names, known) {
		t.Fatalf("%s is not among the names found for %s: %q", known, where, names)
	}
	spans := strings.Join(slices.Concat(captures(codeSpan, text), captures(`(?m)^#+ (\S+)$`, text)), "\n")
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(name) + `($|[^\w-])`).MatchString(spans) {
			t.Errorf("%s does not name `%s`", where, name)
		}
	}
}

func wantOnPage(t *testing.T, name string, names []string, known string) {
	t.Helper()
	text, _ := readPage(t, name).section("")
	wantNamed(t, name, text, names, known)
}

func TestEveryKeyIsDocumented(t *testing.T) {
	isPrefix := func(e ast.Expr) bool { return strings.TrimPrefix(types.ExprString(e), "labels.") == "Prefix" }
	var keys []string
	for _, spec := range nodes[*ast.ValueSpec](t, "labels", "controller") {
		for _, value := range spec.Values {
			sum, isSum := value.(*ast.BinaryExpr)
			switch parts := literals(value); {
			case !isSum || len(parts) != 1:
			case isPrefix(sum.X):
				keys = append(keys, labels.Prefix+parts[0])
			case isPrefix(sum.Y):
				keys = append(keys, parts[0]+labels.Prefix)
			}
		}
	}
	for _, spec := range nodes[*ast.ValueSpec](t, "labels") {
		keys = append(keys, captures(`(?m)^([a-z.]+/[\w-]+)$`, strings.Join(literals(spec), "\n"))...)
	}
	wantOnPage(t, "docs/reference/labels.md", keys, labels.OpenUntil)
}

func TestEveryReasonIsDocumented(t *testing.T) {
	var reasons []string
	for _, spec := range nodes[*ast.ValueSpec](t, "controller") {
		if spec.Type != nil && strings.TrimPrefix(types.ExprString(spec.Type), "model.") == "Reason" {
			reasons = append(reasons, literals(spec)...)
		}
	}
	// Each has a row of its own, and no row is of one that has gone.
	firstColumn := strings.Join(captures("(?m)^\\| (`[^|]+)", read(t, "docs/reference/reasons.md")), "\n")
	for _, reason := range captures(codeSpan, firstColumn) {
		if !slices.Contains(reasons, reason) {
			t.Errorf("docs/reference/reasons.md has a row for %s, which is no reason", reason)
		}
	}
	wantNamed(t, "docs/reference/reasons.md", firstColumn, reasons, "Reconciled")
}

func TestEveryMetricIsDocumented(t *testing.T) {
	var names []string
	for _, literal := range nodes[*ast.BasicLit](t, "metrics") {
		names = append(names, captures(`^"([a-z]+(?:_[a-z0-9]+)+)"$`, literal.Value)...)
	}
	wantOnPage(t, "docs/reference/metrics.md", names, "hedgerow_leader")
}

// configKeys gives each set of keys that the config's parser takes for a map.
func configKeys(t *testing.T) (sets [][]string) {
	t.Helper()
	const folder = "controller/internal/config"
	for _, call := range nodes[*ast.CallExpr](t, folder) {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "object" {
			var keys []string
			for _, arg := range call.Args {
				keys = append(keys, literals(arg)...)
			}
			sets = append(sets, keys)
		}
	}
	for _, function := range nodes[*ast.FuncDecl](t, folder) {
		if strings.HasSuffix(function.Name.Name, "Keys") {
			sets = append(sets, literals(function))
		}
	}
	return sets
}

func TestEveryConfigKeyIsDocumented(t *testing.T) {
	wantOnPage(t, "docs/reference/config.md", slices.Concat(configKeys(t)...), "containerDefaults")
}

// help gives the part of a command's help that stands under a title.
func help(t *testing.T, title string, command ...string) string {
	t.Helper()
	output, ok := hedgerow(t, "", append(command, "--help")...)
	if !ok {
		t.Fatalf("%q has no help: %s", command, output)
	}
	_, rest, _ := strings.Cut(output, "\n"+title+":\n")
	part, _, _ := strings.Cut(rest, "\n\n")
	return part
}

// commandsUnder gives each command that has no subcommands, as its words.
func commandsUnder(t *testing.T, parent ...string) (found []string) {
	t.Helper()
	for _, name := range captures(`(?m)^  (\S+)`, help(t, "Available Commands", parent...)) {
		switch name {
		case "help":
		case "completion": // Its subcommands are cobra's, and share a row.
			found = append(found, name)
		default:
			found = append(found, commandsUnder(t, append(slices.Clone(parent), name)...)...)
		}
	}
	if found == nil {
		return []string{strings.Join(parent, " ")}
	}
	return found
}

// A command has a row in the table. Its flags are in that row, where the row links to, or among the common ones.
func TestEveryCommandAndFlagIsDocumented(t *testing.T) {
	p := readPage(t, "docs/reference/commands.md")
	commands := commandsUnder(t)
	if !slices.Contains(commands, "rollout promote") {
		t.Fatalf("rollout promote is not among the commands found: %q", commands)
	}
	for _, command := range commands {
		i := slices.IndexFunc(p.prose, regexp.MustCompile("^\\| \\[?`hedgerow "+command+"[ `]").MatchString)
		if i < 0 {
			t.Errorf("the table in %s has no row for `hedgerow %s`", p.name, command)
			continue
		}
		text := "`--help`\n" + p.prose[i]
		for _, link := range append(links(p.prose[i]), "#common-flags") {
			section, err := p.follow(t, link)
			harness.Must(t, err)
			text += "\n" + section
		}
		flags := captures(`(?m)^ +(?:-\w, )?(--[\w-]+)`, help(t, "Flags", strings.Fields(command)...))
		wantNamed(t, "the reference of hedgerow "+command, text, flags, "--help")
	}
}

// leaves returns the dotted path of each value in a map of the chart's values.
func leaves(prefix string, values *yaml.Node) (paths []string) {
	for i, key := range keysOf(values) {
		if value := values.Content[2*i+1]; len(keysOf(value)) > 0 {
			paths = append(paths, leaves(prefix+key+".", value)...)
		} else {
			paths = append(paths, prefix+key)
		}
	}
	return paths
}

func TestEveryChartValueIsDocumented(t *testing.T) {
	var values yaml.Node
	harness.Must(t, yaml.Unmarshal([]byte(read(t, "manifests/chart/values.yaml")), &values))
	wantOnPage(t, "docs/reference/chart.md", leaves("", values.Content[0]), "guard.waitForFences")
}

func TestChartHasTheVersionOfTheRelease(t *testing.T) {
	var chart struct{ Version string }
	harness.Must(t, yaml.Unmarshal([]byte(read(t, "manifests/chart/Chart.yaml")), &chart))
	const notes = "docs/operating/upgrade.md"
	if want := "This release is v" + chart.Version + "."; !strings.Contains(read(t, notes), want) {
		t.Errorf("the chart's version is %s, but %s does not say %q", chart.Version, notes, want)
	}
}
