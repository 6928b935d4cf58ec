package main

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/tickside/tickside/internal/trading/barfile"
)

type commonFlags struct {
	StateDir       string `placeholder:"DIR" type:"path" help:"Where the gateway keeps its state (default: the user's data directory)."`
	Keys           string `placeholder:"FILE" type:"path" help:"The file of hashed API keys (default: in the user's config directory)."`
	LogLevel       string `placeholder:"LEVEL" env:"TICKSIDE_LOG_LEVEL,LOG_LEVEL" help:"debug, info, warn or error (default: info for servers)."`
	MaxBars        int    `default:"100000" env:"TICKSIDE_MAX_BARS,MAX_BARS" help:"The maximum number of bars in a compute request."`
	MinBars        int    `default:"50" env:"TICKSIDE_MIN_BARS,MIN_BARS" help:"The minimum number of bars for structure and summary outputs."`
	RequestTimeout int    `default:"10000" env:"TICKSIDE_REQUEST_TIMEOUT,REQUEST_TIMEOUT" help:"How long a call waits for the gateway or for memory, in milliseconds."`
}

func (f *commonFlags) Validate() error {
	switch {
	case f.MaxBars < 1 || f.MaxBars > 10_000_000:
		return errors.New("MAX_BARS must be from 1 to 10000000")
	case f.MinBars < 1:
		return errors.New("MIN_BARS must be at least 1")
	case f.RequestTimeout < 1 || f.RequestTimeout > 3_600_000:
		return errors.New("REQUEST_TIMEOUT must be from 1 to 3600000 milliseconds")
	}
	return nil
}

func (f *commonFlags) timeout() time.Duration {
	return time.Duration(f.RequestTimeout) * time.Millisecond
}

// logLevel also knows Python's names, which wickworks' users have set.
func (f *commonFlags) logLevel(command string) slog.Level {
	switch strings.ToLower(f.LogLevel) {
	case "debug":
		return slog.LevelDebug
	case "warn", "warning":
		return slog.LevelWarn
	case "error", "critical":
		return slog.LevelError
	case "":
		if command != "serve" && command != "gateway" && command != "mcp" {
			return slog.LevelError // these print their own outcome
		}
	}
	return slog.LevelInfo
}

type barFileFlags struct {
	DateOrder    string `enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"The order of day and month in ambiguous dates in bar files, such as 01/02/2024."`
	DataTimezone string `placeholder:"ZONE" help:"The time zone of bar times that do not specify one, such as Europe/Athens (default: UTC)."`
	DecimalMark  string `enum:",point,comma" default:"" placeholder:"point|comma" help:"The decimal mark in ambiguous numbers in bar files, such as 1.234."`
	DataStamps   string `enum:",start,end" default:"" placeholder:"start|end" help:"Whether timestamps in bar files mark the start or end of a bar, if the file does not say (default: start)."`
	DataEncoding string `placeholder:"NAME" help:"The code page of bar files, such as gbk or windows-1252 (default: UTF-8)."`
}

func (f *barFileFlags) options() (options barfile.Options, err error) {
	options = barfile.Options{
		DateOrder: barfile.DateOrder(f.DateOrder), DecimalMark: f.DecimalMark, Stamps: barfile.Stamps(f.DataStamps),
		Encoding: f.DataEncoding,
	}
	if f.DataTimezone != "" {
		options.Zone, err = time.LoadLocation(f.DataTimezone)
		if err != nil {
			return options, fmt.Errorf("--data-timezone: %w; use a name such as Europe/Athens or Etc/GMT+5", err)
		}
	}
	return options, options.Check()
}
