package config

import (
	"reflect"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/llm"
)

func (c *Config) readLLM(v value) error {
	own := llm.Settings{TimeoutSeconds: llm.DefaultTimeoutSeconds}
	text := func(target *string) setting { return readInto(reflect.ValueOf(target).Elem()) }
	known := settings{
		"url": text(&own.URL), "model": text(&own.Model), "token": text(&own.Token),
		"timeoutSeconds": whole(&own.TimeoutSeconds, 1, api.MaxDebateSeconds),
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
