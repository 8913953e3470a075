// Package rights reads the tables of docs/reference/rights.md, so that tests check the page and not a copy of it.
package rights

import (
	"regexp"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// Path is where the page is in the checkout.
const Path = "docs/reference/rights.md"

// A Rule is one resource of a table's row. Only the commands' tables have the columns Where and When.
type Rule struct {
	rbacv1.PolicyRule
	Where, When string
}

// Optional reports whether the page says that the command carries on without this right.
func (r Rule) Optional() bool { return strings.HasPrefix(r.When, "optional") }

// Page is the text under each heading of the third level, by its title without backticks.
type Page map[string]string

// Read reads the page of the checkout at root.
func Read(t testing.TB, root string) Page {
	t.Helper()
	page := Page{}
	for _, section := range strings.Split(harness.ReadFile(t, root, Path), "\n### ")[1:] {
		title, text, _ := strings.Cut(section, "\n")
		page[strings.ReplaceAll(title, "`", "")], _, _ = strings.Cut(text, "\n## ")
	}
	return page
}

// Rules returns the rules in a section's table, and those of each section whose rights it says that it includes.
func (p Page) Rules(t testing.TB, title string) (rules []Rule) {
	t.Helper()
	for _, row := range rows(p[title]) {
		for _, name := range p.resources(t, row["Resources"]) {
			resource, group, _ := strings.Cut(name, ".")
			rules = append(rules, Rule{Where: row["Where"], When: row["When"], PolicyRule: rbacv1.PolicyRule{
				Verbs:         codeSpans(row["Verbs"]),
				APIGroups:     []string{group},
				Resources:     []string{resource},
				ResourceNames: codeSpans(row["Only these names"]),
			}})
		}
	}
	if len(rules) == 0 {
		t.Fatalf("%s has no table of rights under %q", Path, title)
	}
	for _, included := range captures(`all\sthe\srights\sof\s\[([^\]]+)\]`, p[title]) {
		rules = append(rules, p.Rules(t, strings.ReplaceAll(included, "`", ""))...)
	}
	return rules
}

// resources returns those that a cell names, directly or by a link whose text is the title of a list.
func (p Page) resources(t testing.TB, cell string) []string {
	t.Helper()
	names := codeSpans(cell)
	for _, link := range captures(`\[([^\]]+)\]`, cell) {
		listed := codeSpans(p[strings.ToUpper(link[:1])+link[1:]])
		if len(listed) == 0 {
			t.Fatalf("%s has no list of resources under %q", Path, link)
		}
		names = append(names, listed...)
	}
	return names
}

// rows returns the rows of the table in text, each with its cells under the names of their columns.
func rows(text string) (found []map[string]string) {
	var columns []string
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "|") || strings.HasPrefix(line, "| ---") {
			continue
		}
		cells := strings.Split(strings.Trim(line, "|\n"), "|")
		if columns == nil {
			columns = cells
			continue
		}
		row := map[string]string{}
		for i, cell := range cells {
			row[strings.TrimSpace(columns[i])] = strings.TrimSpace(cell)
		}
		found = append(found, row)
	}
	return found
}

func codeSpans(text string) []string { return captures("`([^`]+)`", text) }

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
