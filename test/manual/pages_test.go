package manual

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// page is a Markdown file, taken apart.
type page struct {
	name string
	// prose holds each line, and is blank where a code block stands.
	prose    []string
	headings []heading
	blocks   []block
}

type heading struct {
	line, level int
	anchor      string
}

type block struct {
	line           int
	language, text string
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	p := page{name: name, prose: strings.Split(read(t, name), "\n")}
	title, punctuation := regexp.MustCompile(`^(#+) +(.*)`), regexp.MustCompile(`[^\pL\pN _-]`)
	seen := map[string]int{}
	var open *block
	for i, line := range p.prose {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch match := title.FindStringSubmatch(line); {
		case fence && open == nil:
			open = &block{line: i + 1, language: language}
		case fence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		case match != nil:
			// This is how GitHub makes an anchor.
			anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[2]), ""), " ", "-")
			if seen[anchor]++; seen[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
			}
			p.headings = append(p.headings, heading{line: i, level: len(match[1]), anchor: anchor})
		}
		if fence || open != nil {
			p.prose[i] = ""
		}
	}
	if open != nil {
		t.Errorf("%s:%d: the code block never ends", name, open.line)
	}
	return p
}

func allPages(t *testing.T) (pages []page) {
	t.Helper()
	for _, name := range files(t, ".md", "README.md", "docs", "manifests") {
		pages = append(pages, readPage(t, name))
	}
	return pages
}

// section gives the prose from a heading to the next of its rank, or all of it for no anchor.
func (p page) section(anchor string) (text string, found bool) {
	if anchor == "" {
		return strings.Join(p.prose, "\n"), true
	}
	i := slices.IndexFunc(p.headings, func(h heading) bool { return h.anchor == anchor })
	if i < 0 {
		return "", false
	}
	end := len(p.prose)
	for _, next := range p.headings[i+1:] {
		if next.level <= p.headings[i].level {
			end = min(end, next.line)
		}
	}
	return strings.Join(p.prose[p.headings[i].line:end], "\n"), true
}

// captures gives the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

const codeSpan = "`([^`]+)`"

// links gives the targets of a line's relative links.
func links(line string) []string {
	line = regexp.MustCompile(codeSpan).ReplaceAllString(line, "")
	targets := slices.Concat(captures(`\]\(([^) ]+)`, line), captures(`^\[[^^\]]+\]: +(\S+)`, line),
		captures(`(?:src|href)="([^"]+)"`, line))
	return slices.DeleteFunc(targets, regexp.MustCompile(`^[a-z]+:`).MatchString)
}

// follow gives the prose that a link leads to, which is empty unless that is Markdown.
func (p page) follow(t *testing.T, link string) (string, error) {
	t.Helper()
	file, anchor, _ := strings.Cut(link, "#")
	name := path.Join(path.Dir(p.name), cmp.Or(file, path.Base(p.name)))
	if _, err := fs.Stat(os.DirFS(root), name); err != nil || path.Ext(name) != ".md" {
		return "", err
	}
	text, found := readPage(t, name).section(anchor)
	if !found {
		return "", fmt.Errorf("%s has no heading #%s", name, anchor)
	}
	return text, nil
}

func TestLinksResolve(t *testing.T) {
	count := 0
	for _, p := range allPages(t) {
		for i, line := range p.prose {
			for _, link := range links(line) {
				count++
				if _, err := p.follow(t, link); err != nil {
					t.Errorf("%s:%d: the link %s is broken: %v", p.name, i+1, link, err)
				}
			}
		}
	}
	if count == 0 {
		t.Error("no link was found")
	}
}

func TestIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	listed := links(read(t, index))
	for _, name := range files(t, ".md", "docs") {
		if name != index && !slices.Contains(listed, strings.TrimPrefix(name, "docs/")) {
			t.Errorf("%s does not link to %s", index, name)
		}
	}
}
