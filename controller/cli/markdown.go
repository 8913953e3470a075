package cli

import (
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// maxBlock bounds a section without --all, so that the whole fits the 65,536 characters of a comment on GitHub.
const maxBlock = 5 << 10

// printMarkdown prints a pull request's comment. Whatever may hold users' text is code, where a renderer makes no link,
// image or mention.
func (p planText) printMarkdown(out *printer) {
	out.verbatimf("### hedgerow plan\n\n%s", p.summary())
	if broken := groupNeeded(p.Broken); len(broken) > 0 {
		out.verbatimf("\n**Needed connections that would break**\n")
		out.verbatimf("| From | To | Port | Evidence |\n| --- | --- | --- | --- |")
		shown := broken[:min(len(broken), p.limit(maxPlanEntries))]
		for _, n := range shown {
			out.verbatimf("| %s | %s | %s | %s |",
				codeCell(n.from.String()), codeCell(n.to.String()), n.portList(), codeCell(n.evidenceList()))
		}
		if more := len(broken) - len(shown); more > 0 {
			out.verbatimf("\n... and %d more; `--all` lists them.", more)
		}
	}
	for _, s := range append(p.harm(), p.stages()...) {
		out.verbatimf("\n**%s**\n\n%s", s.title, p.codeBlock(s.print))
	}
	for _, s := range p.effects() {
		out.verbatimf("\n<details><summary>%s</summary>\n\n%s\n\n</details>", s.title, p.codeBlock(s.print))
	}
	if p.Flows != nil || len(p.Caveats)+len(p.Notes) > 0 {
		out.verbatimf("\n%s", p.codeBlock(p.printRemarks))
	}
}

// codeCell is codeSpan, cut short.
func codeCell(text string) string {
	const longest = 160
	return codeSpan(quote.Clip(quote.Text(text), longest))
}

// codeSpan escapes what would end a code span or a table's cell, as quote.Text does a control character.
func codeSpan(text string) string {
	return "`" + strings.NewReplacer("`", `\x60`, "|", `\x7c`, "<", `\x3c`).Replace(quote.Text(text)) + "`"
}

// codeBlock fences what is printed, with more backticks than it has in a row.
func (p planText) codeBlock(printText func(*printer)) string {
	var text strings.Builder
	printText(&printer{out: &text})
	fence := "```"
	for strings.Contains(text.String(), fence) {
		fence += fence
	}
	return fence + "text\n" + quote.Clip(strings.TrimSuffix(text.String(), "\n"), p.limit(maxBlock)) + "\n" + fence
}
