package flowlog

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
)

const (
	// fragmentSize bounds what is held of a line, which may be a whole log.
	fragmentSize = 64 << 10
	// maxObject leaves room for a stream of Loki's, which is one object.
	maxObject = 32 << 20
)

var (
	errCutOff   = errors.New("the record is cut off")
	errTooLarge = errors.New("the record is larger than 32 MiB")

	// listKey ends the text before the list of records in an answer of Whisker's or Loki's.
	listKey = regexp.MustCompile(`"(items|result)"\s*:\s*\[$`)
	// eventField starts a line of a server-sent event that holds no data.
	eventField = regexp.MustCompile(`^(event:|id:|retry:|:( |$))`)
)

// An entry is a JSON object, or a line that is not JSON. Its text is valid only until the next one is read.
type entry struct {
	text []byte
	line int
	err  error
}

// A splitter finds where entries start and end, and leaves the rest to package json. A json.Decoder would not do: it
// cannot go on after a broken record, and it holds a whole list in memory.
type splitter struct {
	emit func(entry)
	line int

	// object is the one that is open, at a depth of braces above 0.
	object          entry
	depth           int
	quoted, escaped bool
	// envelope is the depth of the list that is being read. What follows that list is a trailer, and no record.
	envelope int
	trailer  bool
}

// split emits the objects at the top of a text or in its list of records, and the lines outside them.
func split(ctx context.Context, in io.Reader, emit func(entry)) error {
	s := &splitter{emit: emit}
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 2*fragmentSize), 0)
	lines.Split(scanFragments)
	for starts := true; ctx.Err() == nil && lines.Scan(); {
		text := bytes.TrimRight(lines.Bytes(), "\r\n")
		ends := len(text) < len(lines.Bytes())
		if starts {
			text = s.startLine(text)
		}
		rest := s.scan(text)
		switch {
		case rest == nil:
		case !ends && lines.Err() != nil:
			emit(entry{line: s.line, err: errCutOff}) // A row with half its port would still parse.
		default:
			emit(entry{text: rest, line: s.line})
		}
		if starts = ends; ends && s.quoted {
			s.abandon()
		}
	}
	s.abandon()
	return lines.Err()
}

// scanFragments gives a line with its end, which may be of any system, or else a part of a long line.
func scanFragments(data []byte, atEOF bool) (int, []byte, error) {
	line := data[:bytes.IndexByte(data, '\n')+1]
	if len(line) == 0 {
		if len(data) == 0 || len(data) < fragmentSize && !atEOF {
			return 0, nil, nil
		}
		line = data
	}
	if i := bytes.IndexByte(line, '\r'); i >= 0 && string(line[i:]) != "\r\n" {
		line = line[:i+1]
	}
	return len(line), line, nil
}

// startLine gives the part of a line that may hold entries.
func (s *splitter) startLine(text []byte) []byte {
	s.line++
	data, isEvent := bytes.CutPrefix(text, []byte("data:"))
	// Whatever prints an object over several lines indents those inside it.
	if isEvent || bytes.HasPrefix(text, []byte("{")) {
		s.abandon()
	} else if s.depth == 0 && eventField.Match(text) {
		return nil
	}
	return data
}

// scan emits the objects that end in a text. It returns what follows them, if that is not JSON.
func (s *splitter) scan(text []byte) []byte {
	for rest := text; len(rest) > 0; {
		switch c := rest[0]; {
		case s.depth > 0:
			rest = rest[s.scanObject(rest):]
			text = rest
		case c == '{':
			s.object = entry{text: append(s.object.text[:0], c), line: s.line}
			s.depth, rest = 1, rest[1:]
		case c == ']' && s.envelope > 0:
			s.depth, s.envelope, s.trailer = s.envelope, 0, true
		case c == ' ' || c == '\t' || c == ',' || c == '[' || c == ']':
			rest = rest[1:]
		default:
			return text
		}
	}
	return nil
}

// scanObject adds text to the open object, up to the next place where that may end, and says how much it took.
func (s *splitter) scanObject(text []byte) int {
	n, stop := s.advance(text)
	if len(s.object.text) < maxObject {
		s.object.text = append(s.object.text, text[:n]...)
	} else {
		s.object.err = errTooLarge
	}
	switch last := s.object.text[max(0, len(s.object.text)-16):]; {
	case s.depth == 0:
		s.close()
	case stop == '[' && s.envelope == 0 && !s.trailer && listKey.Match(last):
		s.envelope, s.depth = s.depth, 0
	}
	return n
}

// advance stops after the brace that closes the object, or after a bracket that may open a list of records.
func (s *splitter) advance(text []byte) (n int, stop byte) {
	for i, c := range text {
		switch {
		case s.escaped:
			s.escaped = false
		case c == '"':
			s.quoted = !s.quoted
		case s.quoted:
			s.escaped = c == '\\'
		case c == '{':
			s.depth++
		case c == '}':
			if s.depth--; s.depth == 0 {
				return i + 1, c
			}
		case c == '[' && s.depth <= 2:
			return i + 1, c
		}
	}
	return len(text), 0
}

func (s *splitter) close() {
	if !s.trailer {
		s.emit(s.object)
	}
	s.trailer = false
}

// abandon gives up the open object, if there is one.
func (s *splitter) abandon() {
	if s.depth > 0 {
		s.object.err = errCutOff
		s.close()
		s.depth, s.envelope, s.quoted, s.escaped = 0, 0, false, false
	}
}
