package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-logr/logr"
	"github.com/sirupsen/logrus"
	logrusslog "github.com/sirupsen/logrus/hooks/slog"
)

const timestampFormat = "2006-01-02T15:04:05.000Z07:00"

func newLogger(out io.Writer, level, format string) *logrus.Logger {
	parsed, _ := logrus.ParseLevel(level) // --log-level takes only names that logrus knows.
	log := logrus.New()
	log.SetOutput(out)
	log.SetLevel(parsed)
	if format == formatJSON {
		log.SetFormatter(jsonFormatter{&logrus.JSONFormatter{TimestampFormat: timestampFormat}})
	} else {
		// Logrus's coloured form does not quote the message, which may hold users' text.
		log.SetFormatter(&logrus.TextFormatter{DisableColors: true, TimestampFormat: timestampFormat})
	}
	return log
}

// jsonFormatter escapes all that a terminal would act on, as the text form does.
type jsonFormatter struct{ logrus.Formatter }

func (f jsonFormatter) Format(entry *logrus.Entry) ([]byte, error) {
	line, err := f.Formatter.Format(entry)
	return []byte(escapeJSON(string(line))), err
}

// clientGoLogger bridges client-go's log to the daemon's. Verbosity 0 is info, and 1 to 4 are debug. Higher levels log
// every request and its body; they map to trace, which --log-level does not offer.
func clientGoLogger(log *logrus.Logger) logr.Logger {
	log.AddHook(clientGoFields{})
	return logr.FromSlogHandler(logrusslog.NewHandler(log, nil)).WithName("client-go")
}

// clientGoFields is a hook that gives client-go's fields the same names as the daemon's. It also turns their values
// into text, since logrus drops a line with a value that JSON cannot encode.
type clientGoFields struct{}

func (clientGoFields) Levels() []logrus.Level { return logrus.AllLevels }

func (clientGoFields) Fire(entry *logrus.Entry) error {
	if name, bridged := entry.Data["logger"].(string); bridged {
		fields := logrus.Fields{}
		for key, value := range entry.Data {
			if key == "err" {
				key = logrus.ErrorKey
			}
			fields[key] = fmt.Sprint(value)
		}
		fields["logger"], entry.Data = strings.ReplaceAll(name, "/", "."), fields
	}
	return nil
}
