package config

import (
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research/llm"
)

func (c *Config) readLLM(v value) error {
	own := llm.Settings{TimeoutSeconds: llm.DefaultTimeoutSeconds, DebatesPerDay: llm.DefaultDebatesPerDay}
	known := settings{
		"url": someText(&own.URL), "model": someText(&own.Model), "token": someText(&own.Token),
		"timeoutSeconds": whole(&own.TimeoutSeconds, 1, api.MaxDebateSeconds),
		"debatesPerDay":  whole(&own.DebatesPerDay, 1, math.MaxInt32),
	}
	if err := known.read(v); err != nil {
		return err
	}
	if own.URL == "" || own.Model == "" {
		return v.fail("needs url and model")
	}
	c.LLM = &own
	return nil
}
