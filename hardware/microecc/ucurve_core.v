// A core of the MicroECC family: program memory, a sequencer, two data banks and an ALU.
//
// The host sees the program as memory 0, which it can only write, and the banks as 1 and 2.
// IN takes `stream_in` in each cycle in which `stream_read` is high, and OUT gives `stream_out` in
// each in which `stream_write` is: a whole element, low word first, without a handshake.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_core (
    input  wire                         clk,
    input  wire                         reset,
    input  wire                         start,
    output wire                         busy,

    input  wire [20:0]                  host_address,
    input  wire                         host_write,
    input  wire [31:0]                  host_in,
    output wire [31:0]                  host_out,

    output wire                         stream_read,
    input  wire [`UCURVE_WORD_BITS-1:0] stream_in,
    output wire                         stream_write,
    output wire [`UCURVE_WORD_BITS-1:0] stream_out
);
    localparam W = `UCURVE_WORD_BITS, A = `UCURVE_ADDRESS_BITS;
    localparam P = `UCURVE_PROGRAM_WORD_BITS, PC = `UCURVE_PC_BITS;
    localparam WIDEST = W > P ? W : P;
    localparam [1:0] PROGRAM = 0, BANK_A = 1, BANK_B = 2;

    wire [1:0]        memory;
    wire [15:0]       address;
    wire              loading;
    wire [WIDEST-1:0] loaded;
    wire [W-1:0]      x, y, z;
    reg               was_in_bank;

    ucurve_host #(.WORD_BITS(WIDEST)) host (
        .clk(clk), .busy(busy),
        .host_address(host_address), .host_write(host_write),
        .host_in(host_in), .host_out(host_out),
        .memory(memory), .address(address), .write(loading), .word_in(loaded),
        .word_out(was_in_bank ? {{WIDEST-W{1'b0}}, x} : {WIDEST{1'b0}})
    );

    wire in_program = memory == PROGRAM && {1'b0, address} < `UCURVE_PROGRAM_DEPTH;
    wire in_bank = (memory == BANK_A || memory == BANK_B) && {1'b0, address} < `UCURVE_BANK_DEPTH;
    wire [A:0] host_place = {memory == BANK_B, address[A-1:0]};

    always @(posedge clk) was_in_bank <= in_bank;

    wire [PC-1:0] fetch_address;
    wire [P-1:0]  word;
    wire          fetched, for_alu, alu_done, flag;

    ucurve_memory #(
        .WIDTH(P), .DEPTH(`UCURVE_PROGRAM_DEPTH), .ADDRESS_BITS(PC), .FILE(`UCURVE_PROGRAM_FILE)
    ) program_memory (
        .clk(clk),
        .write(loading && in_program), .write_address(address[PC-1:0]), .write_word(loaded[P-1:0]),
        .read(1'b1), .read_addresses(fetch_address), .read_words(word)
    );

    ucurve_sequencer sequencer (
        .clk(clk), .reset(reset), .start(start), .entry(host_in[PC-1:0]), .busy(busy),
        .fetch_address(fetch_address), .word(word), .fetched(fetched),
        .for_alu(for_alu), .alu_done(alu_done), .flag(flag)
    );

    wire [A:0]   x_place, y_place, z_place, write_place;
    wire [W-1:0] write_word;
    wire         write;

    ucurve_alu alu (
        .clk(clk), .reset(reset), .fetched(fetched), .word(word),
        .for_alu(for_alu), .done(alu_done), .flag(flag),
        .x_place(x_place), .y_place(y_place), .z_place(z_place), .x(x), .y(y), .z(z),
        .write(write), .write_place(write_place), .write_word(write_word),
        .stream_read(stream_read), .stream_in(stream_in),
        .stream_write(stream_write), .stream_out(stream_out)
    );

    ucurve_banks banks (
        .clk(clk),
        .write(busy ? write : loading && in_bank),
        .write_place(busy ? write_place : host_place),
        .write_word(busy ? write_word : loaded[W-1:0]),
        .x_place(busy ? x_place : host_place), .y_place(y_place), .z_place(z_place),
        .x(x), .y(y), .z(z)
    );
endmodule

`default_nettype wire
