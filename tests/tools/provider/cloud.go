package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A cloud is the path of its folder.
type cloud string

type pool struct {
	Name   string            `json:"name"`
	Zone   string            `json:"zone"`
	Note   string            `json:"note"`
	Size   int64             `json:"size"`
	Min    int64             `json:"min"`
	Max    int64             `json:"max"`
	Labels map[string]string `json:"labels"`
}

func (c cloud) file(name string) string { return filepath.Join(string(c), name) }

// read gives nil for a pool that does not exist.
func (c cloud) read(name string) (*pool, error) {
	text, err := os.ReadFile(c.file(name + ".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var found pool
	return &found, json.Unmarshal(text, &found)
}

// write replaces the whole pool, as many clouds do. A test steers it through the note.
func (c cloud) write(ctx context.Context, p pool) error {
	switch {
	case p.Note == "crash":
		panic("the note asks for it")
	case p.Note == "fail":
		return errors.New("the cloud refuses this note")
	case p.Size < p.Min || p.Size > p.Max:
		return fmt.Errorf("the size %d is out of bounds", p.Size)
	}
	if err := c.waitAtBarrier(ctx, "write"); err != nil {
		return err
	}
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return os.WriteFile(c.file(p.Name+".json"), text, 0o600)
}

func (c cloud) remove(ctx context.Context, name string) error {
	if err := c.waitAtBarrier(ctx, "remove"); err != nil {
		return err
	}
	return os.Remove(c.file(name + ".json"))
}

// waitAtBarrier lets a test act in the middle of an apply: it waits for as long as the file ACTION.barrier exists.
func (c cloud) waitAtBarrier(ctx context.Context, action string) error {
	for {
		if _, err := os.Stat(c.file(action + ".barrier")); err != nil {
			return nil
		}
		if err := os.WriteFile(c.file(action+".reached"), nil, 0o600); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}
