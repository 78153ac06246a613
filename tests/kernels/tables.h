// The contents of SLOT_TABLES, as the program ships them.
#pragma once
#include <stdio.h>

#include "layout/lobe_tables.h"
#include "maths.h"

// Tests run in the repository's root.
template <typename T>
bool read_table(const char* path, T& table) {
    FILE* file = fopen(path, "rb");
    return file && fread(&table, sizeof table, 1, file) == 1 && fclose(file) == 0;
}

inline const Tables& shipped_tables() {
    static struct {
        Tables material;
        LobeTables lobes;
    } tables;
    static const bool is_read = read_table("src/pack/materials/tables.bin", tables.material) &&
                                read_table("src/pack/materials/lobe_tables.bin", tables.lobes);
    if (!is_read) trap();
    return tables.material;
}
