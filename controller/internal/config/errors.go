package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// maxErrors keeps a report small enough to be stored in a ConfigMap and read by a person.
const maxErrors = 100

// Error is one thing that is wrong with a config.
type Error struct {
	Line    int    `json:"line"` // counted from 1
	Path    string `json:"path"` // such as tenants.acme.access[0].groups; empty for the file as a whole
	Message string `json:"message"`
}

func (e Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("line %d: %s", e.Line, e.Message)
	}
	return fmt.Sprintf("line %d: %s: %s", e.Line, e.Path, e.Message)
}

// Errors is what is wrong with a config, sorted by line. Past 100, a last entry counts the rest.
type Errors []Error

// Error returns a line for each entry.
func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, one := range e {
		lines[i] = one.Error()
	}
	return strings.Join(lines, "\n")
}

// report collects the errors of one parse.
type report struct {
	errors    Errors
	count     int // includes those that were not kept
	inherited int // see value.inherit

	references []reference
	// copies has each different entry of copy, where it was first written.
	copies []writtenCopy
}

func (r *report) full() bool { return r.count >= maxErrors }

func (r *report) add(e Error) {
	if !r.full() {
		r.errors = append(r.errors, e)
	}
	r.count++
}

// result returns c if nothing was reported.
func (r *report) result(c *Config) (*Config, error) {
	if r.count == 0 {
		return c, nil
	}
	slices.SortStableFunc(r.errors, func(a, b Error) int { return cmp.Compare(a.Line, b.Line) })
	if more := r.count - len(r.errors); more > 0 {
		r.errors = append(r.errors, Error{
			Line:    r.errors[len(r.errors)-1].Line,
			Message: fmt.Sprintf("%d more errors are not shown; fix these and check again", more),
		})
	}
	return nil, r.errors
}

// quoted makes a user's text safe and short enough for a message.
func quoted(text string) string { return strconv.Quote(quote.Clip(text, 80)) }
