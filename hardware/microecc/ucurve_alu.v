// Carries out one ALU instruction at a time, from data memory to data memory.
//
// An instruction has two parts. The first belongs to the ALU that the target chose, and lasts a
// single cycle unless it is a product. The second is a scan, in which the words of two slots and
// of the modulus pass the adder and the comparator. A product's scan finishes its reduction.
//
// SEL is a scan of both its operands. The flag only chooses which word enters the adder, so it
// reaches no address, no enable and no count of cycles.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_alu (
    input  wire                                 clk,
    input  wire                                 reset,
    input  wire                                 fetched,
    input  wire [`UCURVE_PROGRAM_WORD_BITS-1:0] word,
    output wire                                 for_alu,
    output wire                                 done,
    output wire                                 flag,

    output wire [`UCURVE_ADDRESS_BITS:0]        x_place, y_place, z_place,
    input  wire [`UCURVE_WORD_BITS-1:0]         x, y, z,
    output wire                                 write,
    output wire [`UCURVE_ADDRESS_BITS:0]        write_place,
    output wire [`UCURVE_WORD_BITS-1:0]         write_word,

    output wire                                 stream_read,
    input  wire [`UCURVE_WORD_BITS-1:0]         stream_in,
    output wire                                 stream_write,
    output wire [`UCURVE_WORD_BITS-1:0]         stream_out
);
    localparam W = `UCURVE_WORD_BITS, A = `UCURVE_ADDRESS_BITS;
    localparam [A-1:0] MODULUS = `UCURVE_MODULUS_ADDRESS;
    localparam [A-1:0] SECOND_MODULUS = `UCURVE_SECOND_MODULUS_ADDRESS;

    wire         is_add, is_sub, is_mul, is_iadd, is_isub, is_cgt, is_ceq, is_bit, is_in, is_out;
    wire         is_sel, second;
    wire         result_bank, a_bank, b_bank, modulus_bank;
    wire [A-1:0] result_address, a_address, b_address;

    ucurve_decoder decoder (
        .clk(clk), .fetched(fetched), .word(word),
        .is_add(is_add), .is_sub(is_sub), .is_mul(is_mul), .is_iadd(is_iadd), .is_isub(is_isub),
        .is_cgt(is_cgt), .is_ceq(is_ceq), .is_bit(is_bit), .is_in(is_in), .is_out(is_out),
        .is_sel(is_sel), .second(second),
        .result_bank(result_bank), .a_bank(a_bank), .b_bank(b_bank), .modulus_bank(modulus_bank),
        .result_address(result_address), .a_address(a_address), .b_address(b_address)
    );

    wire in_field = is_add || is_sub || is_mul;
    wire is_integer = is_iadd || is_isub;
    wire is_test = is_cgt || is_ceq || is_bit;
    wire has_result = in_field || is_integer || is_in || is_sel;
    assign for_alu = has_result || is_test || is_out;

    wire [A-1:0] modulus_address = second ? SECOND_MODULUS : MODULUS;

    reg  decoded;
    wire start = decoded && for_alu;

    // The first part. A product leaves a sum, and perhaps a correction to add to it.

    wire [A:0]                    mul_x_place, mul_y_place, mul_z_place;
    wire                          mul_write, multiplied, binary, sum_overflow;
    wire [A-1:0]                  mul_write_address, sum_address, sum_words, correction_address;
    wire [W-1:0]                  mul_write_word;
    wire [`UCURVE_CYCLE_BITS-1:0] commands;

    generate
        if (`UCURVE_MONTGOMERY) begin : dual_field
            ucurve_dualfield dualfield (
                .clk(clk), .reset(reset), .start(start), .is_mul(is_mul), .second(second),
                .result_bank(result_bank), .a_bank(a_bank), .b_bank(b_bank),
                .modulus_bank(modulus_bank), .modulus_address(modulus_address),
                .result_address(result_address), .a_address(a_address), .b_address(b_address),
                .x_place(mul_x_place), .y_place(mul_y_place), .z_place(mul_z_place),
                .x(x), .y(y), .z(z),
                .write(mul_write), .write_address(mul_write_address), .write_word(mul_write_word),
                .binary(binary), .done(multiplied),
                .sum_address(sum_address), .sum_overflow(sum_overflow)
            );
            assign sum_words = `UCURVE_WORDS;
            assign {correction_address, commands} = 0;
        end else begin : fast_reduction
            ucurve_solinas solinas (
                .clk(clk), .reset(reset), .start(start && is_mul),
                .result_bank(result_bank), .a_bank(a_bank), .b_bank(b_bank),
                .a_address(a_address), .b_address(b_address),
                .x_place(mul_x_place), .y_place(mul_y_place), .z_place(mul_z_place),
                .x(x), .y(y), .z(z),
                .write(mul_write), .write_address(mul_write_address), .write_word(mul_write_word),
                .done(multiplied), .sum_address(sum_address), .sum_words(sum_words),
                .correction_address(correction_address), .commands(commands)
            );
            assign {binary, sum_overflow} = 2'b00;
        end
    endgenerate

    // The scan. A product in GF(2^m) needs none.

    reg         scan_start, scanning;
    reg [A:0]   left_place, right_place;
    reg [A-1:0] write_address;

    wire         arriving, valid, first, last, final_pass, sum_ready, scanned;
    wire [A-1:0] read_index, arriving_index, index;
    wire [W-1:0] sum;

    always @(posedge clk) begin
        decoded <= !reset && fetched;
        scan_start <= !reset && (is_mul ? multiplied && !binary : start);
        scanning <= !fetched && (scan_start || scanning);
        if (scan_start) begin
            left_place <= is_mul ? {result_bank, sum_address} : {a_bank, a_address};
            right_place <= is_mul ? {!result_bank, correction_address} : {b_bank, b_address};
            write_address <= result_address;
        end else if (sum_ready) begin
            write_address <= write_address + 1'b1;
        end
    end

    ucurve_scanner scanner (
        .clk(clk), .reset(reset), .start(scan_start), .twice(in_field && !binary),
        .read_index(read_index), .arriving(arriving), .arriving_index(arriving_index),
        .valid(valid), .first(first), .last(last), .final_pass(final_pass), .index(index)
    );

    reg [W-1:0] a, b, p;

    always @(posedge clk) begin
        a <= is_in ? stream_in :
             is_sel && !flag ? y :
             is_mul && arriving_index >= sum_words ? 0 : x;
        b <= is_in || is_sel || (is_mul && `UCURVE_MONTGOMERY) ? 0 : y;
        p <= z;
    end

    ucurve_adder adder (
        .clk(clk), .reset(reset),
        .subtract(is_sub || is_isub), .carryless(in_field && binary),
        .a_overflow(is_mul && sum_overflow),
        .valid(valid), .first(first), .last(last), .final_pass(final_pass), .a(a), .b(b), .p(p),
        .ready(sum_ready), .sum(sum), .done(scanned)
    );

    ucurve_comparator comparator (
        .clk(clk), .reset(reset), .is_cgt(is_cgt), .is_ceq(is_ceq), .is_bit(is_bit),
        .valid(valid), .first(first), .a(a), .b(b), .flag(flag)
    );

    ucurve_timer timer (
        .clk(clk), .reset(reset), .start(start),
        .work_done(scanned || (multiplied && binary)), .done(done),
        .is_mul(is_mul), .is_addition(is_add || is_sub), .is_integer(is_integer),
        .is_test(is_test), .is_sel(is_sel), .second(second), .binary(binary), .commands(commands),
        .p_valid(valid && !final_pass), .p_index(index), .p(p)
    );

    assign stream_read = is_in && arriving;
    assign stream_write = is_out && valid;
    assign stream_out = stream_write ? a : 0;  // no other operand may show on the pins

    assign x_place = scanning ? {left_place[A], left_place[A-1:0] + read_index} : mul_x_place;
    assign y_place = scanning ? {right_place[A], right_place[A-1:0] + read_index} : mul_y_place;
    assign z_place = scanning ? {modulus_bank, modulus_address + read_index} : mul_z_place;

    assign write = mul_write || (sum_ready && has_result);
    assign write_place = {result_bank, scanning ? write_address : mul_write_address};
    assign write_word = scanning ? sum : mul_write_word;
endmodule

`default_nettype wire
