package cli

import (
	"fmt"
	"io"

	"github.com/go-logr/logr"
	"github.com/sirupsen/logrus"
	"k8s.io/klog/v2"
)

const (
	timestampFormat = "2006-01-02T15:04:05.000Z07:00"

	// maxVerbosity keeps out client-go's higher levels, which log every request and, further up, its body.
	maxVerbosity = 4
)

func newLogger(out io.Writer, level, format string) (*logrus.Logger, error) {
	parsed, err := logrus.ParseLevel(level)
	if err != nil {
		return nil, fmt.Errorf("--log-level: %w", err)
	}
	log := logrus.New()
	log.SetOutput(out)
	log.SetLevel(parsed)
	if format == formatJSON {
		log.SetFormatter(jsonFormatter{&logrus.JSONFormatter{TimestampFormat: timestampFormat}})
	} else {
		// Logrus's coloured form does not quote the message, which may hold users' text.
		log.SetFormatter(&logrus.TextFormatter{DisableColors: true, TimestampFormat: timestampFormat})
	}
	return log, nil
}

// jsonFormatter escapes all that a terminal would act on, as the text form does.
type jsonFormatter struct{ logrus.Formatter }

func (f jsonFormatter) Format(entry *logrus.Entry) ([]byte, error) {
	line, err := f.Formatter.Format(entry)
	return []byte(escapeJSON(string(line))), err
}

// routeKlog sends client-go's log to the daemon's.
func routeKlog(log *logrus.Logger) {
	sink := logSink{log.WithField("logger", "client-go")}
	klog.SetLoggerWithOptions(logr.New(sink), klog.ContextualLogger(true))
}

// logSink is a logr.LogSink that writes to logrus. Verbosity 0 is info, and the rest debug.
type logSink struct {
	entry *logrus.Entry
}

func (logSink) Init(logr.RuntimeInfo) {}

func (s logSink) Enabled(verbosity int) bool {
	return verbosity <= maxVerbosity && s.entry.Logger.IsLevelEnabled(levelOf(verbosity))
}

func (s logSink) Info(verbosity int, message string, pairs ...any) {
	s.with(pairs).Log(levelOf(verbosity), message)
}

func (s logSink) Error(err error, message string, pairs ...any) {
	entry := s.with(pairs)
	if err != nil {
		entry = entry.WithError(err)
	}
	entry.Error(message)
}

func (s logSink) WithValues(pairs ...any) logr.LogSink { return logSink{s.with(pairs)} }

func (s logSink) WithName(name string) logr.LogSink {
	return logSink{s.entry.WithField("logger", fmt.Sprint(s.entry.Data["logger"], ".", name))}
}

// with turns the values into text, since logrus drops a line that holds one that JSON cannot encode.
func (s logSink) with(pairs []any) *logrus.Entry {
	fields := logrus.Fields{}
	for i := 0; i+1 < len(pairs); i += 2 {
		fields[fmt.Sprint(pairs[i])] = fmt.Sprint(pairs[i+1])
	}
	return s.entry.WithFields(fields)
}

func levelOf(verbosity int) logrus.Level {
	if verbosity > 0 {
		return logrus.DebugLevel
	}
	return logrus.InfoLevel
}
